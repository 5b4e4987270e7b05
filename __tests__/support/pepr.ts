import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { waitFor } from "../../engine/clients/wait";
import { CHECKOUT, Workspace } from "../../sandbox/workspace";

const EXAMPLE = join(CHECKOUT, "examples", "policy");
export const PEPR_MODULES = join(EXAMPLE, "node_modules");

/** A project with its own copy of the example module in `policy`, built by the real Pepr. */
export async function peprProject(sandbox, cluster) {
  const workspace = new Workspace(sandbox);
  const folder = join(workspace.dir, "policy");
  for (const file of ["package.json", "pepr.ts", "tsconfig.json"]) {
    cpSync(join(EXAMPLE, file), join(folder, file));
  }
  symlinkSync(PEPR_MODULES, join(folder, "node_modules"));
  const build = () => sandbox.exec("npm", ["run", "build"], { cwd: folder });
  await build();
  for (const name of ["shop", "legacy", "extra", "acme-access"]) {
    await cluster.request("POST", "/api/v1/namespaces", { metadata: { name } });
  }
  const source = join(folder, "pepr.ts");
  return {
    workspace,
    folder,
    build,
    edit: (from, to) => writeFileSync(source, readFileSync(source, "utf8").replace(from, to)),
    config: (policy, others = {}) => ({
      name: "acme",
      clusters: {
        lab: {
          kubeconfig: { path: cluster.kubeconfig },
          webhooks: {
            policy: { pepr: "policy/dist", ignoreNamespaces: ["extra"], ...policy },
            ...others,
          },
        },
      },
    }),
  };
}

const wanted = { labels: { stamp: "wanted" }, annotations: { team: "a" } };

/** "stamped", "plain", or why the ConfigMap was refused. */
export async function createConfigMap(cluster, namespace = "shop", metadata = wanted, data = {}) {
  const url = `/api/v1/namespaces/${namespace}/configmaps?dryRun=All`;
  const { status, body } = await cluster.request("POST", url, {
    metadata: { name: "c", ...metadata },
    data,
  });
  if (status !== 201) return body.message;
  return body.metadata.annotations?.["example.com/stamp"] === "checked" ? "stamped" : "plain";
}

export const forbidden = (cluster, namespace = "shop") =>
  createConfigMap(cluster, namespace, {}, { password: "x" });

/** The example module's whole behaviour, through the API server. */
export async function expectPolicy(cluster) {
  // The API server takes a moment to notice a new configuration.
  await waitFor("the webhook", async () => (await forbidden(cluster)) !== "plain", 10);
  expect(await forbidden(cluster)).toContain("a password belongs in a Secret");
  expect(await createConfigMap(cluster)).toBe("stamped");
  expect(await createConfigMap(cluster, "default")).toBe("plain");
  expect(await createConfigMap(cluster, "shop", { ...wanted, labels: { stamp: "no" } })).toBe(
    "plain",
  );
  expect(await createConfigMap(cluster, "shop", { labels: wanted.labels })).toBe("plain");
  const skipped = [
    "legacy",
    "extra",
    "acme-access",
    "kube-system",
    "kube-node-lease",
    "pepr-system",
  ];
  for (const namespace of skipped) expect(await forbidden(cluster, namespace)).toBe("plain");
}

export async function registrations(cluster) {
  const kinds = ["mutating", "validating"].map((kind) =>
    cluster.get(`/apis/admissionregistration.k8s.io/v1/${kind}webhookconfigurations`),
  );
  return (await Promise.all(kinds)).flatMap(({ items }) => items);
}
