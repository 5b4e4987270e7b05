import { isScalar, parseAllDocuments } from "yaml";
import type { Document } from "yaml";
import type { z } from "zod";
import { describeProblem } from "../core/validation";
import { PEPR_NAMESPACE } from "./names";
import * as objects from "./objects";
import type { Controller, PeprHook, PeprPod, PeprRule } from "./objects";

/** What keyturn takes from the manifest of `pepr build`. */
export interface PeprManifest {
  readonly namespaceLabels: Record<string, string>;
  readonly rbac: PeprRule[];
  readonly admission?: PeprPod;
  readonly watcher?: PeprPod;
  readonly mutating: PeprHook[];
  readonly validating: PeprHook[];
}

const REBUILD = "build it with pepr 1.1.4, and leave the manifest as that writes it";

/** The objects by kind and name. No message quotes the text, which holds Pepr's keys. */
function documentsOf(text: string): Map<string, Document> {
  const documents = new Map<string, Document>();
  for (const document of parseAllDocuments(text)) {
    const [error] = document.errors;
    if (error) {
      throw new Error(
        `has a manifest that is not YAML at line ${error.linePos?.[0].line}; ${REBUILD}`,
      );
    }
    if (isScalar(document.contents) && document.contents.value === null) continue;
    const [kind, name] = [document.get("kind"), document.getIn(["metadata", "name"])];
    if (typeof kind !== "string" || typeof name !== "string") {
      throw new Error(`has an object without a kind or a name in its manifest; ${REBUILD}`);
    }
    if (documents.has(`${kind} ${name}`))
      throw new Error(`has the ${kind} ${name} twice; ${REBUILD}`);
    if (kind === "Secret") document.delete("data");
    documents.set(`${kind} ${name}`, document);
  }
  return documents;
}

const UNLIKE = `is not as keyturn can deploy it; ${REBUILD}`;

/** Names the part and never its value, since a hook's path and a variable may be secret. */
function faultOf({ path, message, ...issue }: z.core.$ZodIssue): string {
  if (issue.code !== "unrecognized_keys") return describeProblem({ path, message });
  const unknown = `is not a part that keyturn deploys; ${REBUILD}`;
  return describeProblem({ path: [...path, issue.keys.join(", ")], message: unknown });
}

/** Refuses a manifest with any part that keyturn would neither carry over nor replace by its own. */
export function parseManifest(text: string, name: string): PeprManifest {
  const left = documentsOf(text);
  const take = <T>(kind: string, objectName: string, schema: z.ZodType<T>): T | undefined => {
    const key = `${kind} ${objectName}`;
    const document = left.get(key);
    if (!left.delete(key)) return undefined;
    // Each schema is used once or twice, which does not repay compiling it.
    const parsed = schema.safeParse(document?.toJS(), { error: () => UNLIKE, jitless: true });
    if (parsed.success) return parsed.data;
    throw new Error(`has, in its ${key}, ${parsed.error.issues.map(faultOf)[0]}`);
  };
  const server = (controller: Controller): PeprPod | undefined => {
    const serverName = objects.serverName(name, controller);
    take("Service", serverName, objects.service(name, controller));
    return take("Deployment", serverName, objects.deployment(name, controller));
  };
  const hooks = (kind: string): PeprHook[] =>
    take(`${kind}WebhookConfiguration`, name, objects.configuration)?.webhooks ?? [];

  take("ServiceAccount", name, objects.account);
  take("ClusterRoleBinding", name, objects.binding("ClusterRole", name));
  take("Role", `${name}-store`, objects.storeRole);
  take("RoleBinding", `${name}-store`, objects.binding("Role", `${name}-store`));
  for (const end of ["tls", "api-path", "module"]) take("Secret", `${name}-${end}`, objects.secret);
  const manifest = {
    namespaceLabels: take("Namespace", PEPR_NAMESPACE, objects.namespace)?.metadata.labels ?? {},
    rbac: take("ClusterRole", name, objects.clusterRole)?.rules ?? [],
    admission: server("admission"),
    watcher: server("watcher"),
    mutating: hooks("Mutating"),
    validating: hooks("Validating"),
  };
  if (left.size === 0) return manifest;
  throw new Error(
    `has the ${[...left.keys()].join(" and the ")}, which keyturn does not deploy; ${REBUILD}`,
  );
}
