import { writeFileSync } from "node:fs";
import { LIMITS } from "../stacks/config/limits";
import { jsonSchema } from "./json-schema";
import type { JsonSchema } from "./json-schema";

const INTRODUCTION = `# The file's reference

Generated from the loader's schema by \`npm run docs\`. [The file](file.md) says how it is read.

Limits: ${LIMITS.fileBytes / 2 ** 20} MiB, ${LIMITS.entries} lines and list items, ${LIMITS.clusters} clusters, ${LIMITS.users} users, ${LIMITS.values} values once aliases are expanded, ${LIMITS.depth} levels of nesting.

A file may expand to about ${LIMITS.resources} Terraform resources, over all its clusters. A user counts as 4 (7 with \`overlap\`), and 1 more for each namespace, or 2 and up with inline \`rules\`. A name in \`createNamespaces\` counts as 1, a webhook as 14, a Pepr module as 24, and a certificate as 1, with 1 for each name and 2 and up for each region.`;

const schemaIn = (value: unknown): JsonSchema | undefined =>
  typeof value === "object" && value !== null ? (value as JsonSchema) : undefined;

function typeOf(schema: JsonSchema): string {
  if (schema.enum) return schema.enum.map((value) => `\`${value}\``).join(", ");
  if (schema.type === "array") return `list of ${typeOf(schemaIn(schema.items) ?? {})}`;
  if (schema.type === "object") return "keys";
  return Array.isArray(schema.type) ? "text" : String(schema.type);
}

/** A table for the keys at a path, then those of each level below. A table that repeats is named once. */
function sections(
  path: string,
  schema: JsonSchema | undefined,
  seen: Map<string, string>,
): string[] {
  if (!schema) return [];
  if (schema.items) return sections(`${path}[]`, schemaIn(schema.items), seen);
  if (!schema.properties)
    return sections(`${path}.<name>`, schemaIn(schema.additionalProperties), seen);
  const keys = Object.entries(schema.properties as Record<string, JsonSchema>);
  // The chart's values are the chart's to describe.
  if (keys.length === 0 || schema.additionalProperties !== false) return [];

  const rows = keys.map(([name, key]) => {
    const given =
      key.default === undefined || typeof key.default === "object"
        ? ""
        : `\`${JSON.stringify(key.default)}\``;
    const fallback = schema.required?.includes(name) ? "required" : given;
    const description = key.description?.replace(/[<*]/g, "\\$&");
    return `| \`${name}\` | ${typeOf(key)} | ${fallback} | ${description} |`;
  });
  const table = ["| Key | Type | Default | Meaning |", "|---|---|---|---|", ...rows].join("\n");
  const heading = path ? `## \`${path}\`` : "## Top level";
  if (seen.has(table)) return [heading, `As \`${seen.get(table)}\`.`];
  seen.set(table, path);
  const below = keys.flatMap(([name, key]) => sections(path ? `${path}.${name}` : name, key, seen));
  return [heading, table, ...below];
}

export function reference(): string {
  return `${[INTRODUCTION, ...sections("", jsonSchema(), new Map())].join("\n\n")}\n`;
}

if (require.main === module) writeFileSync("docs/reference.md", reference());
