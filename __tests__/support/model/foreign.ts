import { isDeepStrictEqual } from "node:util";
import { TAKEN } from "./file";
import { RBAC } from "./world";

export const bindingTo = (name, role, subject) => ({
  metadata: { name },
  roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: role },
  subjects: [subject],
});

async function watch(world, what, read) {
  world.planted.set(what, { read, first: await read() });
}

async function plant(world, collection, object) {
  const path = await world.create(collection, object);
  await watch(world, path, () => world.cluster.get(path).catch(() => "gone"));
}

/** Before the first deploy. */
export async function plantOutside(world) {
  const url = world.vaultUrl("data", TAKEN);
  await world.vault.api.request("POST", url, { body: { data: { password: "theirs" } } });
  await watch(world, url, async () => (await world.vault.api.request("GET", url)).body.data);
  const theirs = bindingTo("theirs", "view", { kind: "User", name: "someone" });
  await plant(world, `${RBAC}/namespaces/${world.namespaces[0]}/rolebindings`, theirs);
}

/** Once there is an access namespace. */
export async function plantInside(world) {
  const metadata = { name: "theirs" };
  await plant(world, world.at("configmaps"), { metadata, data: { a: "b" } });
  await plant(world, world.at("secrets"), { metadata, stringData: { a: "b" } });
}

export async function expectIntact({ planted }) {
  for (const [what, { read, first }] of planted)
    if (!isDeepStrictEqual(await read(), first)) throw new Error(`${what} was changed or deleted`);
}
