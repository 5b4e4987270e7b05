import type { BuildOptions, Plugin } from "esbuild";

/** Puts an empty module in the place of imports that are never used. */
export function leaveOut(filter: RegExp): Plugin {
  return {
    name: "leave-out",
    setup: (bundler) => {
      bundler.onResolve({ filter }, ({ path }) => ({ path, namespace: "unused" }));
      bundler.onLoad({ filter: /./, namespace: "unused" }, () => ({
        contents: "exports.none = 0",
      }));
    },
  };
}

/** Builds "#client-node". The whole package is some tens of megabytes, and slow to import. */
export const CLIENT_NODE: BuildOptions = {
  stdin: {
    contents: `export { KubeConfig } from "./config.js"; export { load as loadYaml } from "js-yaml";`,
    resolveDir: "node_modules/@kubernetes/client-node/dist",
  },
  outfile: "dist/engine/clients/kubernetes/client-node.js",
  banner: { js: "// From @kubernetes/client-node (Apache-2.0), js-yaml (MIT) and rfc4648 (MIT)." },
  // Its API clients, its proxies, the retired cloud auth-providers and OIDC refreshes.
  plugins: [
    leaveOut(/^(\.\/gen\/.*|undici|socks|socks-proxy-agent|hpagent|jsonpath-plus|openid-client)$/),
  ],
};

/** Takes the place of the compiled file. Credentials come from keyturn-auth, never from the SDK. */
export const AWS_SDK = {
  entryPoints: ["engine/clients/aws-sdk.ts"],
  outfile: "dist/engine/clients/aws-sdk.js",
  banner: { js: "// From the AWS SDK for JavaScript (Apache-2.0)." },
  plugins: [leaveOut(/^@aws-sdk\/credential-provider-node$/)],
} satisfies BuildOptions;
