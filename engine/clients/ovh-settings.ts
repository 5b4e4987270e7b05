import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { parse } from "ini";

const ENDPOINTS: Record<string, Pick<OvhSettings, "url" | "tokenUrl">> = {
  "ovh-eu": {
    url: "https://eu.api.ovh.com/1.0",
    tokenUrl: "https://www.ovh.com/auth/oauth2/token",
  },
  "ovh-ca": {
    url: "https://ca.api.ovh.com/1.0",
    tokenUrl: "https://ca.ovh.com/auth/oauth2/token",
  },
  "ovh-us": {
    url: "https://api.us.ovhcloud.com/1.0",
    tokenUrl: "https://us.ovhcloud.com/auth/oauth2/token",
  },
};

const KEYS = [
  "application_key",
  "application_secret",
  "consumer_key",
  "client_id",
  "client_secret",
  "access_token",
] as const;

export interface OvhSettings {
  readonly url: string;
  /** Where an OAuth2 client signs in. Only OVH's own endpoints have one. */
  readonly tokenUrl?: string;
  /** Empty where not given. */
  readonly keys: Record<(typeof KEYS)[number], string>;
}

/** The parser nests a section whose name has dots, as a URL does. */
function valueIn(file: unknown, section: string, key: string): unknown {
  const step = (found: unknown, name: string): unknown =>
    (found as Record<string, unknown> | undefined)?.[name];
  return [...section.split("."), key].reduce(step, file);
}

/** As the OVH provider finds them: each from its OVH_ variable, or else from the files. */
export function ovhSettings(endpoint: string | undefined, env: NodeJS.ProcessEnv): OvhSettings {
  const files = [join(env.HOME ?? homedir(), ".ovh.conf"), "/etc/ovh.conf"]
    .filter((path) => existsSync(path))
    .map((path) => parse(readFileSync(path, "utf8")));
  const read = (section: string, key: string): string =>
    env[`OVH_${key.toUpperCase()}`] ||
    String(files.map((file) => valueIn(file, section, key)).find(Boolean) ?? "");

  const name = endpoint || read("default", "endpoint") || "ovh-eu";
  const known = ENDPOINTS[name] ?? Object.values(ENDPOINTS).find(({ url }) => url === name);
  if (!known && !name.includes("/")) {
    const names = Object.keys(ENDPOINTS).join(", ");
    throw new Error(`"${name}" is not an OVH endpoint; use ${names} or a URL`);
  }
  const keys = Object.fromEntries(KEYS.map((key) => [key, read(name, key)]));
  return { url: name.replace(/\/$/, ""), ...known, keys: keys as OvhSettings["keys"] };
}
