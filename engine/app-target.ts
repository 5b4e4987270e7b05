import { existsSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { MANIFEST_FORMAT, VERSION_KEYS } from "../lib/rotation/manifest";
import type { Manifest } from "../lib/rotation/manifest";
import { shellLine } from "../stacks/command-lines";
import { InputError } from "../stacks/config/errors";
import { valueAt } from "../stacks/config/paths";
import { accessOfProvider } from "./clients/cluster-access";
import type { Context } from "./context";
import { Systems } from "./systems";
import type { Providers } from "./systems";
import type { Target } from "./target";
import { readState } from "./terraform/backend";

type Block = Record<string, unknown>;

interface StackJson {
  readonly "//"?: { keyturn?: Manifest };
  readonly terraform?: {
    backend?: { local?: { path?: string } };
    cloud?: Block;
    encryption?: Block;
  };
  readonly variable?: Block;
  readonly provider?: Record<string, Block[]>;
  readonly resource?: Block;
}

function readJson<T>(path: string): T {
  try {
    return JSON.parse(readFileSync(path, "utf8")) as T;
  } catch {
    const fault = existsSync(path) ? "is not JSON" : "is missing";
    throw new InputError(
      `${path} ${fault}; give the folder that cdktf synth wrote, such as cdktf.out.`,
    );
  }
}

/** A setting that is plain text. For any other, the clients go by the environment. */
function plain(block: unknown, ...path: string[]): string | undefined {
  const value = valueAt(block, path);
  return typeof value === "string" && !value.includes("${") ? value : undefined;
}

function appTarget(context: Context, name: string, dir: string, json: StackJson): Target {
  const { format, rotatables = [], areas = [] } = json["//"]?.keyturn ?? {};
  if (format !== MANIFEST_FORMAT) {
    throw new InputError(
      `${name} was synthesized with another version of keyturn; use one for both.`,
    );
  }
  const blockOf = (reference: string): Block | undefined => {
    const [type = "", alias] = reference.split(".");
    return json.provider?.[type]?.find((block) => block.alias === alias);
  };
  const { backend, cloud, encryption } = json.terraform ?? {};
  const place = resolve(dir, backend?.local?.path ?? "terraform.tfstate");
  const isLocal = !cloud && (!backend || backend.local);
  const location = {
    type: isLocal ? "local" : "http",
    config: {},
    place,
    encrypted: !!encryption,
  } as const;
  const stateOnly = {
    terraform: { backend: isLocal ? { local: { path: place } } : backend, cloud, encryption },
    variable: encryption && json.variable,
  };
  const deploy = `run ${shellLine("cdktf", "deploy", name)}`;
  const providers: Providers = {
    cluster: (reference) => {
      const block = blockOf(reference);
      const settings = reference.startsWith("helm") ? (block?.kubernetes as Block) : block;
      return accessOfProvider(settings, dir, context.env);
    },
    vault: (reference) => ({
      address: plain(blockOf(reference), "address"),
      namespace: plain(blockOf(reference), "namespace"),
    }),
    aws: (reference) => ({
      profile: plain(blockOf(reference), "profile"),
      roleArn: plain(blockOf(reference), "assume_role", "0", "role_arn"),
    }),
  };
  return {
    name,
    areas: () => areas,
    placeOf: ({ kind, name }) => `${name}'s ${VERSION_KEYS[kind]}`,
    connect: () => new Systems(providers, context.env),
    deployAdvice: deploy,
    wanted: () => rotatables,
    readState: () => readState(context, location, stateOnly),
    rotateAdvice: ({ kind }) => `raise its ${VERSION_KEYS[kind]}, and ${deploy}`,
    isForeign: (address) => valueAt(json.resource, address.split(".")) !== undefined,
  };
}

/** The stacks of a synthesized cdktf app that use keyturn's constructs. */
export function appTargets(context: Context, app: string): Target[] {
  type Listing = { stacks?: Record<string, { synthesizedStackPath: string }> };
  const outdir = resolve(context.cwd, app);
  const { stacks = {} } = readJson<Listing>(join(outdir, "manifest.json"));
  const targets = Object.entries(stacks).flatMap(([name, { synthesizedStackPath }]) => {
    const path = join(outdir, synthesizedStackPath);
    const json = readJson<StackJson>(path);
    return json["//"]?.keyturn ? appTarget(context, name, dirname(path), json) : [];
  });
  if (targets.length > 0) return targets;
  throw new InputError(
    `No stack in ${app} declares anything that rotates. If the app uses keyturn's constructs, synthesize it again with this version.`,
  );
}
