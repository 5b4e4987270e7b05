import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { z } from "zod";
import { anyText, flag, text } from "../../lib/core/rules";
import { suggest } from "../../lib/core/validation";
import { claimsOf } from "../../lib/kubernetes/token-claims";
import { ConfigError, messageOf } from "./errors";
import { resolvePath } from "./paths";
import type { Folder } from "./paths";
import { withoutQuotes } from "./syntax";
import { readText, YamlFile } from "./yaml-file";

/** A context of a kubeconfig file. Its credentials stay in the file: only Terraform reads them. */
export interface KubeconfigRef {
  readonly path: string;
  /** As in the file, so the same in every checkout. */
  readonly typedPath: string;
  readonly context: string;
  readonly server: string;
  readonly tlsServerName?: string;
  readonly caData?: string;
  readonly insecure?: boolean;
  readonly proxyUrl?: string;
  /** Whom it signs in as, where that is a ServiceAccount's token. */
  readonly subject?: string;
}

const kubeconfigFile = z.object({
  contexts: z.array(
    z.object({
      name: anyText,
      context: z.object({ cluster: anyText, user: z.unknown().optional() }),
    }),
  ),
  users: z
    .array(
      z.object({ name: z.unknown(), user: z.object({ token: z.string() }).catch({ token: "" }) }),
    )
    .catch([]),
  clusters: z.array(
    z.object({
      name: anyText,
      cluster: z.object({
        server: anyText,
        "tls-server-name": anyText.optional(),
        "insecure-skip-tls-verify": flag.optional(),
        "proxy-url": anyText.optional(),
        "certificate-authority": anyText.optional(),
        "certificate-authority-data": anyText.optional(),
      }),
    }),
  ),
});
type KubeconfigFile = z.output<typeof kubeconfigFile>;

function parseQuietly(text: string, path: string): unknown {
  try {
    return new YamlFile(text, path).data;
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    throw new ConfigError(
      path,
      error.problems.map((problem) => (problem.line ? withoutQuotes(problem) : problem)),
    );
  }
}

function readKubeconfig(path: string): KubeconfigFile {
  const parsed = kubeconfigFile.safeParse(parseQuietly(readText(path), path));
  if (parsed.success) return parsed.data;
  throw new Error(`${path} has no clusters and contexts; give the path of a kubeconfig`);
}

function findContext(
  file: KubeconfigFile,
  path: string,
  wanted?: string,
): Omit<KubeconfigRef, "typedPath"> {
  const names = file.contexts.map(({ name }) => name);
  // Never current-context: it changes with whatever the user last worked on.
  const context = wanted ?? (names.length === 1 ? names[0] : undefined);
  if (context === undefined) {
    throw new Error(`needs a context, as ${path} has ${names.length}; ${suggest("", names)}`);
  }
  const entry = file.contexts.find(({ name }) => name === context);
  if (!entry) throw new Error(`${path} has no context "${context}"; ${suggest(context, names)}`);
  const cluster = file.clusters.find(({ name }) => name === entry.context.cluster)?.cluster;
  if (!cluster) throw new Error(`${path} has no cluster for the context "${context}"; add it`);
  const caFile = cluster["certificate-authority"];
  const caData =
    cluster["certificate-authority-data"] ??
    (caFile && readFileSync(resolve(dirname(path), caFile), "base64"));
  return {
    path,
    context,
    server: cluster.server,
    tlsServerName: cluster["tls-server-name"],
    caData,
    insecure: cluster["insecure-skip-tls-verify"],
    proxyUrl: cluster["proxy-url"],
    subject: claimsOf(file.users.find(({ name }) => name === entry.context.user)?.user.token).sub,
  };
}

export function kubeconfigSchema(dir: Folder): z.ZodType<KubeconfigRef> {
  const files = new Map<string, KubeconfigFile>();
  return z
    .strictObject({
      path: text().describe("The kubeconfig file"),
      context: text().optional().describe("The context; needed when the file has several"),
    })
    .transform((settings, context) => {
      if (dir === null) return { context: "", server: "", ...settings, typedPath: settings.path };
      const path = resolvePath(dir, settings.path);
      try {
        const file = files.get(path) ?? readKubeconfig(path);
        files.set(path, file);
        return { ...findContext(file, path, settings.context), typedPath: settings.path };
      } catch (error) {
        context.addIssue({ code: "custom", message: messageOf(error) });
        return z.NEVER;
      }
    });
}
