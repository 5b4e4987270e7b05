import { accountsOf } from "./file";
import { bindingTo } from "./foreign";
import { RBAC } from "./world";

/** What someone does by hand to a holder's things. Each resolves to whether there was anything to do it to. */

const remove = async ({ cluster }, path) => (await cluster.request("DELETE", path)).status === 200;

async function add(world, collection, object) {
  const path = await world.create(collection, object);
  if (path) world.undo.push(() => remove(world, path));
  return path !== undefined;
}

function bindingOf({ home }, { name, namespaces }) {
  const within = namespaces ? `namespaces/${namespaces[0]}/` : "cluster";
  return `${RBAC}/${within}rolebindings/${home}:${name}`;
}

async function changeSubjects({ cluster }, path, change) {
  const { status, body } = await cluster.request("GET", path);
  if (status === 200) await cluster.request("PATCH", path, { subjects: change(body.subjects) });
  return status === 200;
}

const DRIFTS = {
  "delete the account": (world, { account }) =>
    remove(world, `${world.at("serviceaccounts")}/${account}`),
  "delete the Secret"(world, { account }) {
    const { secret } =
      world.tokens.all.find((each) => each.account === account && each.backed) ?? {};
    return secret !== undefined && remove(world, `${world.at("secrets")}/${secret}`);
  },
  "delete a binding": (world, holder) => remove(world, bindingOf(world, holder)),
  async "delete the entry"(world, { name }) {
    const isIssued = (await world.vault.read(`${world.folder}/${name}`))?.token !== undefined;
    if (isIssued) await world.vault.api.request("DELETE", world.vaultUrl("metadata", name));
    return isIssued;
  },
  "add a binding"(world, { account }) {
    const subject = { kind: "ServiceAccount", name: account, namespace: world.home };
    const collection = `${RBAC}/namespaces/${world.namespaces[1]}/rolebindings`;
    return add(world, collection, bindingTo(`extra-${account}`, "admin", subject));
  },
  "add a subject"(world, holder) {
    const [path, stranger] = [bindingOf(world, holder), { kind: "User", name: "stranger" }];
    const others = (subjects) => subjects.filter(({ name }) => name !== stranger.name);
    world.undo.push(() => changeSubjects(world, path, others));
    return changeSubjects(world, path, (subjects) => [...others(subjects), stranger]);
  },
  "add a stray account": (world, { name }) =>
    add(world, world.at("serviceaccounts"), { metadata: { name: `like-${name}` } }),
};

export async function drift(world) {
  const sort = world.random.pick(Object.keys(DRIFTS));
  const [name, holder] = world.random.pick(Object.entries(world.file.holders));
  world.tell(`${name}: ${sort}`);
  return DRIFTS[sort](world, { ...holder, name, account: accountsOf(name, holder)[0] });
}
