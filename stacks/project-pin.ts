import type { Construct, IConstruct } from "constructs";
import { expr } from "../lib/core/expression";
import { Pin } from "../lib/guards/pin";
import type { Project } from "./config/project";
import { ORIGINAL_PROJECT, projectIdOf, recordPath } from "./record/file";
import type { StateLocation } from "./state/location";

export const OTHER_PROJECT =
  'Choose another name or state. If it is this project, restore its .stacks.json, or set "project" there to the first id';

/** Spares each stack of a large fleet a read of the whole record. */
const ids = new WeakMap<IConstruct, WeakMap<Project, string>>();

/** Keeps a second project of the same name out of a shared state. */
export function pinProject(stack: Construct, project: Project, { type }: StateLocation): void {
  const add = (id: string): Pin =>
    new Pin(stack, "keyturn_project", { pin: "project", id, remedy: OTHER_PROJECT });
  if (type === "local") {
    // No other project looks in this one's folder. The id is only kept, for when the state moves.
    const record = expr`jsondecode(file(${recordPath(project)}))`;
    const pin = add(expr`try(${record}.project, ${ORIGINAL_PROJECT})`.toString());
    pin.lifecycle = { ...pin.lifecycle, postcondition: undefined };
    return;
  }
  const known = ids.get(stack.node.root) ?? new WeakMap<Project, string>();
  const id = known.get(project) ?? projectIdOf(project);
  ids.set(stack.node.root, known.set(project, id));
  add(id);
}
