import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

const files = ["lib", "stacks", "engine", "cli"].flatMap((folder) =>
  readdirSync(folder, { recursive: true })
    .filter((file) => file.endsWith(".ts"))
    .map((file) => join(folder, file)),
);

const importsOf = (file) =>
  [...readFileSync(file, "utf8").matchAll(/from "(\.[^"]*)"/g)]
    .map(([, path]) => join(dirname(file), path))
    .map((path) => (files.includes(`${path}.ts`) ? `${path}.ts` : join(path, "index.ts")));

test("no files import each other in a circle, even for types", () => {
  const [circles, done] = [[], new Set()];
  const visit = (file, trail) => {
    if (trail.includes(file))
      return circles.push([...trail.slice(trail.indexOf(file)), file].join(" → "));
    if (!done.has(file)) importsOf(file).forEach((each) => visit(each, [...trail, file]));
    done.add(file);
  };
  files.forEach((file) => visit(file, []));
  expect([circles, done.size]).toEqual([[], files.length]);
});
