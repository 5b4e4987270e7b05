import type { IConstruct } from "constructs";

const places = new WeakMap<IConstruct, string>();

/** Says where a construct's props are in the file, such as `clusters.lab.access`. */
export function placeInFile(scope: IConstruct, path: string[]): void {
  places.set(scope, path.join("."));
}

/** What a refusal calls a prop. Not a line's number: a comment in the file must not change the output. */
export function keyOf(scope: IConstruct, key: string): string {
  const place = scope.node.scopes.map((each) => places.get(each)).find(Boolean);
  return place ? `${place}.${key}` : `${scope.node.path}'s ${key}`;
}
