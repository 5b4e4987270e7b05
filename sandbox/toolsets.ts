import { execa } from "execa";
import {
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { lock } from "proper-lockfile";
import { shortHash } from "../lib/core/names";

const TOOLSETS = {
  servers: [
    "terraform=1.14.9",
    "terraform-provider-aws=6.25.0",
    "terraform-provider-helm=3.1.1",
    "terraform-provider-kubernetes=2.38.0",
    "terraform-provider-tls=4.1.0",
    "terraform-provider-vault=5.8.0",
    "kubernetes-server=1.34.3",
    "kubernetes-client=1.34.3",
    "kubernetes-helm=3.19.0",
    "etcd=3.4.16",
    "vault=1.21.4",
    "moto=5.1.22",
    "flask=3.1.3",
    "flask-cors=6.0.2",
  ],
  "aws-tools": ["awscli=2.36.47", "aws-iam-authenticator=1.11.5"],
  "team-tools": ["opentofu=1.11.5", "postgresql=18.6"],
};

export type Toolset = keyof typeof TOOLSETS;

const CONDA_CLIENTS = ["micromamba", "mamba", "conda"];

function cacheFolder(): string {
  const { KEYTURN_CACHE, XDG_CACHE_HOME } = process.env;
  return KEYTURN_CACHE || join(XDG_CACHE_HOME || join(homedir(), ".cache"), "keyturn");
}

function findCondaClient(): string {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const client = CONDA_CLIENTS.flatMap((name) => folders.map((folder) => join(folder, name))).find(
    (path) => existsSync(path),
  );
  if (client) return client;
  throw new Error(
    `The sandbox installs its servers from conda-forge, and needs one of ${CONDA_CLIENTS.join(", ")} on the PATH.\n` +
      "Install micromamba, a single file: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html",
  );
}

/** OpenTofu looks under its own registry's name, and ignores symbolic links. */
function mirrorForOpenTofu(plugins: string): void {
  const [from, to] = [
    join(plugins, "registry.terraform.io"),
    join(plugins, "registry.opentofu.org"),
  ];
  for (const file of readdirSync(from, { recursive: true, encoding: "utf8" })) {
    if (!statSync(join(from, file)).isFile()) continue;
    mkdirSync(dirname(join(to, file)), { recursive: true });
    linkSync(join(from, file), join(to, file));
  }
}

/** A folder of the cache. Unless it is complete, one process makes it anew while the others wait. */
export async function cached(
  name: string,
  what: string,
  make: (folder: string) => Promise<void>,
): Promise<string> {
  const folder = join(cacheFolder(), name);
  const finished = join(folder, ".installed");
  if (existsSync(finished)) return folder;

  mkdirSync(cacheFolder(), { recursive: true });
  const retries = { retries: 1800, factor: 1, minTimeout: 1000 };
  const release = await lock(folder, { realpath: false, retries, stale: 60_000 });
  try {
    if (existsSync(finished)) return folder;
    console.error(`Installing ${what} into ${folder}, once…`);
    rmSync(folder, { recursive: true, force: true });
    await make(folder);
    writeFileSync(finished, "");
    return folder;
  } finally {
    await release();
  }
}

/** Installs a set of pinned programs, unless the cache has it, and returns its folder. */
export function install(toolset: Toolset): Promise<string> {
  const packages = TOOLSETS[toolset];
  const name = `${toolset}-${shortHash(packages.join())}`;
  return cached(name, `the sandbox's ${toolset}`, async (prefix) => {
    const create = ["create", "--yes", "--quiet", "--prefix", prefix];
    const channel = ["--override-channels", "--channel", "conda-forge"];
    await execa(findCondaClient(), [...create, ...channel, ...packages]);
    if (toolset === "servers") mirrorForOpenTofu(join(prefix, "plugins"));
  });
}
