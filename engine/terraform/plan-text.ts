export interface PlannedChange {
  readonly address: string;
  /** Without the instance's key. */
  readonly resource: string;
  readonly type: string;
  /** `create`, `update`, `replace`, `delete`, or Terraform's words for something rarer. */
  readonly action: string;
  /** The arguments that an update changes. Only a detailed plan tells. */
  readonly paths?: string[];
  /** How the real object has come to differ from the state, such as `was deleted`. */
  readonly drift?: string;
}

const HEADING = /^ {2}# (\w+\.[\w-]+)(\[.*?\])? (.+)$/gm;
const ACTIONS = {
  create: /will be created/,
  update: /will be updated/,
  replace: /(will|must) be replaced/,
  delete: /will be destroyed/,
};

/**
 * The changes in a plan as Terraform prints it. Its JSON would take a saved plan and a second process,
 * which with a large state is a third of a rotation. The summary's counts prove that none was missed.
 */
export function changesIn(plan: string): PlannedChange[] {
  const [, actions = ""] = plan.split("will perform the following actions:");
  const changes = [...actions.matchAll(HEADING)].map(([, resource = "", key = "", words = ""]) => ({
    address: resource + key,
    resource,
    type: resource.split(".")[0] ?? "",
    action: Object.entries(ACTIONS).find(([, pattern]) => pattern.test(words))?.[0] ?? words,
  }));

  const count = (...kinds: string[]): number =>
    changes.filter(({ action }) => kinds.includes(action)).length;
  const summary = `${count("create", "replace")} to add, ${count("update")} to change, ${count("delete", "replace")} to destroy`;
  const stated = /^Plan: (?:\d+ to import, )?(\d+ to add, \d+ to change, \d+ to destroy)/m.exec(
    plan,
  )?.[1];
  if (summary !== (stated ?? "0 to add, 0 to change, 0 to destroy")) {
    throw new Error(
      `keyturn read the plan as ${summary}, but it says ${stated}; deploy the stack instead`,
    );
  }
  return changes;
}

/** The outputs that a plan changes, each at the address `output.<name>`. */
export function outputChangesIn(plan: string): PlannedChange[] {
  const [, outputs = ""] = plan.split(/^Changes to Outputs:$/m);
  return [...outputs.matchAll(/^ {2}([+~-]) ([\w-]+) += /gm)].map(([, sign, name]) => ({
    address: `output.${name}`,
    resource: `output.${name}`,
    type: "output",
    action: { "+": "create", "-": "delete" }[sign ?? ""] ?? "update",
  }));
}

/** Terraform's own words, without the line for each resource that it reads. */
export function withoutReadings(plan: string): string {
  const reading = /^\S.*: (Refreshing state|Read|Still read|Open|Clos|Preparing import).*\n/gm;
  return plan.replace(reading, "").trim();
}

export function describeChanges(changes: PlannedChange[]): string {
  return changes.map(({ action, address }) => `  ${action.padEnd(7)} ${address}`).join("\n");
}
