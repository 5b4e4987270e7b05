import js from "@eslint/js";
import ts from "typescript-eslint";

/** Imports point one way: cli and main.ts → engine → stacks → lib. */
const mayNotImport = (files, folders, more = []) => ({
  files,
  rules: {
    "no-restricted-imports": [
      "error",
      { patterns: [{ regex: `^(\\.\\./)+(${folders.join("|")})(/|$)` }, ...more] },
    ],
  },
});

const CDKTF_INTERNALS = { regex: "^cdktf/", message: "Use lib/core/cdktf-internals.ts." };
const ONLY_IN_CLI = "The engine takes this from its Context.";

export default ts.config(
  { ignores: ["**/dist/", "bin/", "**/cdktf.out/", "**/.keyturn/"] },
  js.configs.recommended,
  ts.configs.strict,
  { rules: { "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true }] } },
  {
    files: ["main.ts", "{lib,stacks,engine,cli,sandbox,bench,scripts}/**/*.ts"],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/no-floating-promises": "error",
      "@typescript-eslint/no-misused-promises": "error",
      "@typescript-eslint/no-unsafe-assignment": "error",
      "@typescript-eslint/no-unsafe-member-access": "error",
      "@typescript-eslint/no-unsafe-argument": "error",
      "@typescript-eslint/no-unsafe-return": "error",
    },
  },
  {
    files: ["__tests__/**"],
    rules: {
      "no-restricted-syntax": [
        "error",
        {
          selector:
            "ExpressionStatement > CallExpression[callee.object.name=fc][callee.property.name=assert]",
          message: "Await this, or the test ends before the property is checked.",
        },
      ],
    },
  },
  mayNotImport(["lib/**"], ["stacks", "engine", "cli", "sandbox"], [CDKTF_INTERNALS]),
  mayNotImport(["lib/core/cdktf-internals.ts"], ["stacks", "engine", "cli", "sandbox"]),
  mayNotImport(["stacks/**"], ["engine", "cli", "sandbox"], [CDKTF_INTERNALS]),
  mayNotImport(["engine/**"], ["cli", "sandbox"], [CDKTF_INTERNALS]),
  {
    files: ["engine/**"],
    rules: {
      "no-console": "error",
      "no-restricted-properties": [
        "error",
        ...["env", "cwd", "stdin", "stdout", "stderr", "exit", "exitCode", "on", "once"].map(
          (property) => ({ object: "process", property, message: ONLY_IN_CLI }),
        ),
      ],
    },
  },
  mayNotImport(["cli/auth/**", "cli/keyturn-auth.ts"], ["lib", "stacks", "engine"]),
);
