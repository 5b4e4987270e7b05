import { parse, stringify } from "yaml";

/** The name of a foreign secret in Vault, which an edit may give to a user. */
export const TAKEN = "db";

const rule = (verbs) => [{ apiGroups: [""], resources: ["configmaps"], verbs }];

/** Every user there may be, as they are first written. */
export function cast([a, b]) {
  return {
    alice: { clusterRole: "edit", namespaces: [a, b] },
    ci: { clusterRole: "edit", namespaces: [a], rotation: "overlap" },
    audit: { clusterRole: "view", namespaces: [b], expiresAfter: "12h" },
    logs: { rules: rule(["get", "list"]), namespaces: [a] },
    ops: { clusterRole: "edit", clusterWide: true },
    dave: { clusterRole: "view", namespaces: [a] },
    [TAKEN]: { clusterRole: "view", namespaces: [b] },
  };
}

export function demote(user, namespaces) {
  if (user.rules) user.rules = rule(["get"]);
  else if (user.clusterWide) Object.assign(user, { clusterWide: undefined, namespaces });
  else if (user.namespaces.length > 1) user.namespaces.pop();
  else user.clusterRole = "view";
}

/** The accounts that a holder may have, the delivered one first. */
export function accountsOf(name, { rotation, version }) {
  if (rotation !== "overlap") return [name];
  return [version, version - 1].filter(Boolean).map((each) => `${name}-v${each}`);
}

/** A project's `keyturn.yaml`, and all that it has ever said. */
export class File {
  texts = [];
  /** By name, the highest version so far. */
  highest = {};
  /** The names that have been out of the file since they were last raised above all their versions. */
  absent = new Set();

  constructor(readonly workspace) {}

  get access() {
    return parse(this.workspace.read()).clusters.lab?.access;
  }

  /** The users, and the management account in the shape of one. */
  get holders() {
    const { users, admin } = this.access ?? {};
    const rights = { clusterRole: "cluster-admin", clusterWide: true };
    return { ...users, ...(admin && { admin: { ...admin, ...rights } }) };
  }

  write(text) {
    this.workspace.write(text);
    this.note();
  }

  edit(change) {
    const config = parse(this.workspace.read());
    const result = change(config.clusters.lab.access);
    this.write(stringify(config, { aliasDuplicateObjects: false }));
    return result;
  }

  /** Takes in what the file says now, whoever wrote that. */
  note() {
    const [text, holders] = [this.workspace.read(), this.holders];
    if (this.access && text !== this.texts.at(-1)) this.texts.push(text);
    for (const [name, { version }] of Object.entries(holders))
      this.highest[name] = Math.max(this.highest[name] ?? 0, version);
    for (const name of Object.keys(this.highest)) if (!holders[name]) this.absent.add(name);
  }

  /** A version that the name has never had. */
  fresh(name) {
    this.absent.delete(name);
    return (this.highest[name] ?? 0) + 1;
  }

  /** Does what the refusals ask for: no taken name, no lower version, and a returning name above its last. */
  catchUp() {
    this.edit(({ users, admin }) => {
      Reflect.deleteProperty(users, TAKEN);
      for (const [name, holder] of Object.entries({ ...users, admin }))
        holder.version = this.absent.has(name) ? this.fresh(name) : this.highest[name];
    });
  }
}
