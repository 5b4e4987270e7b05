import type { BuildOptions, Plugin } from "esbuild";

/**
 * What `KubeConfig` imports for work that keyturn does not give it: API clients, proxies, the
 * retired cloud auth-providers and OIDC refreshes. They are nearly all of the package.
 */
const UNUSED = /^(\.\/gen\/.*|node-fetch|socks-proxy-agent|hpagent|jsonpath-plus|openid-client)$/;

const leaveOutUnused: Plugin = {
  name: "leave-out-unused",
  setup: (bundler) => {
    bundler.onResolve({ filter: UNUSED }, ({ path }) => ({ path, namespace: "unused" }));
    bundler.onLoad({ filter: /./, namespace: "unused" }, () => ({ contents: "exports.none = 0" }));
  },
};

/** Builds "#client-node". The whole package is ESM, weighs 57 MB and takes 750 ms to import. */
export const CLIENT_NODE: BuildOptions = {
  stdin: {
    contents: `export { KubeConfig } from "./config.js"; export { load as loadYaml } from "js-yaml";`,
    resolveDir: "node_modules/@kubernetes/client-node/dist",
  },
  outfile: "dist/engine/clients/kubernetes/client-node.js",
  banner: { js: "// From @kubernetes/client-node (Apache-2.0), js-yaml (MIT) and rfc4648 (MIT)." },
  minify: true,
  plugins: [leaveOutUnused],
};
