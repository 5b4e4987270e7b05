const modulePathIgnorePatterns = ["/dist/"];

export default {
  globalSetup: "<rootDir>/__tests__/support/scratch-setup.ts",
  // Some tests run the program several times, on a machine that may be busy.
  testTimeout: 30_000,
  projects: [
    {
      displayName: "unit",
      testMatch: ["<rootDir>/__tests__/{lib,stacks,engine,cli,docs}/**/*.test.ts"],
      transform: { "\\.ts$": "@swc/jest" },
      modulePathIgnorePatterns,
    },
    {
      displayName: "live",
      testMatch: ["<rootDir>/__tests__/live/**/*.test.ts"],
      // Without the lazy imports of .swcrc: Jest refuses a require once a concurrent test has ended.
      transform: { "\\.ts$": ["@swc/jest", { swcrc: false, module: { type: "commonjs" } }] },
      modulePathIgnorePatterns,
      globalSetup: "<rootDir>/__tests__/support/install-sandbox.ts",
    },
  ],
};
