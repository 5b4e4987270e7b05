import js from "@eslint/js";
import ts from "typescript-eslint";

/** Imports point one way: cli and main.ts → stacks → lib. */
const mayNotImport = (files, folders) => ({
  files,
  rules: {
    "no-restricted-imports": [
      "error",
      { patterns: [{ regex: `^(\\.\\./)+(${folders.join("|")})(/|$)` }] },
    ],
  },
});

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
  mayNotImport(["lib/**"], ["stacks", "cli", "sandbox"]),
  mayNotImport(["stacks/**"], ["cli", "sandbox"]),
  mayNotImport(["cli/auth/**", "cli/keyturn-auth.ts"], ["lib", "stacks"]),
);
