import { accountsOf } from "./file";
import { RBAC } from "./world";

/** What a pass of `verify` promises, judged from the cluster alone. */

const wordsOf = (rules) =>
  rules
    .map(({ apiGroups, resources, verbs }) => `${apiGroups}/${resources}:${verbs.toSorted()}`)
    .join(" ");

/** A line for each right of an account in the access namespace, and of a stranger in keyturn's bindings. */
async function realRights(world, accounts) {
  const { home } = world;
  const [roles, ...bindings] = await Promise.all(
    ["roles", "rolebindings", "clusterrolebindings"].map((each) => world.list(`${RBAC}/${each}`)),
  );
  return bindings.flat().flatMap(({ metadata: { name, namespace }, roleRef, subjects = [] }) => {
    const own = roles.find(
      ({ metadata }) => metadata.name === roleRef.name && metadata.namespace === namespace,
    );
    const role = roleRef.kind === "Role" ? wordsOf(own?.rules ?? []) : roleRef.name;
    return subjects
      .filter((each) =>
        each.namespace === home ? accounts.includes(each.name) : name.startsWith(`${home}:`),
      )
      .map((each) => `${each.name} has ${role} in ${namespace ?? "all"}`);
  });
}

export async function expectAsInFile(world) {
  const { cluster, vault, tokens } = world;
  const accounts = (await world.list(world.at("serviceaccounts")))
    .map(({ metadata }) => metadata.name)
    .filter((name) => name !== "default");
  const [allowed, rights] = [[], []];
  for (const [name, holder] of Object.entries(world.file.holders)) {
    const own = accountsOf(name, holder);
    const { token } = (await vault.read(`${world.folder}/${name}`)) ?? {};
    const { account, version, backed } = tokens.seen.get(token) ?? {};
    if (!backed || account !== own[0] || version !== holder.version)
      throw new Error(`verify passes, and Vault has no live token of ${name} at ${holder.version}`);
    // verify has just signed in with it, so this adds nothing to the cache.
    if ((await cluster.signIn(token)) !== 200)
      throw new Error(`verify passes, and ${name} cannot sign in`);
    allowed.push(...own);
    const role = holder.clusterRole ?? wordsOf(holder.rules);
    for (const each of own.filter((each) => accounts.includes(each)))
      rights.push(...(holder.namespaces ?? ["all"]).map((at) => `${each} has ${role} in ${at}`));
  }
  const real = await realRights(world, accounts);
  const faults = [
    ...accounts.filter((each) => !allowed.includes(each)).map((each) => `${each} has an account`),
    ...real.filter((each) => !rights.includes(each)),
    ...rights.filter((each) => !real.includes(each)).map((each) => `it is untrue that ${each}`),
  ];
  if (faults.length > 0) throw new Error(`verify passes, and ${faults.join(", and ")}`);
}
