const shared = { transform: { "\\.ts$": "@swc/jest" }, modulePathIgnorePatterns: ["/dist/"] };

export default {
  globalSetup: "<rootDir>/__tests__/support/scratch-setup.ts",
  projects: [
    {
      ...shared,
      displayName: "unit",
      testMatch: ["<rootDir>/__tests__/{lib,stacks,cli,docs}/**/*.test.ts"],
    },
    {
      ...shared,
      displayName: "live",
      testMatch: ["<rootDir>/__tests__/live/**/*.test.ts"],
      globalSetup: "<rootDir>/__tests__/support/install-sandbox.ts",
    },
  ],
};
