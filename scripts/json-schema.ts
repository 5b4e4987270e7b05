import { z } from "zod";
import { SCRATCH_PREFIX } from "../stacks/config/project";
import { configSchema } from "../stacks/config/schema";

export type JsonSchema = z.core.JSONSchema.JSONSchema;

/** The loader's schema for editors. It has the shapes; the rules across keys stay with the loader. */
export function jsonSchema(): JsonSchema {
  const schema = z.toJSONSchema(configSchema("."), {
    target: "draft-7",
    io: "input",
    unrepresentable: "any",
    override: ({ zodSchema, jsonSchema: json }) => {
      // The loader takes `1.30` for text where text is due.
      if (json.type === "string" && !json.enum)
        Object.assign(json, { type: ["string", "number", "boolean"] });
      if (!(zodSchema instanceof z.ZodObject)) return;
      // zod sees neither through a preprocessed key, so each is asked what it makes of nothing.
      const keys = Object.entries(zodSchema.shape as Record<string, z.ZodType>);
      const asked = keys.map(([name, key]) => ({ name, result: key.safeParse(undefined) }));
      json.required = asked.filter(({ result }) => !result.success).map(({ name }) => name);
      for (const { name, result } of asked) {
        const property = json.properties?.[name];
        if (typeof property === "object" && typeof result.data !== "object")
          property.default = result.data;
      }
    },
  });
  return { ...schema, title: "keyturn.yaml", patternProperties: { [`^${SCRATCH_PREFIX}`]: {} } };
}
