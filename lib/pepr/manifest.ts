import { parseAllDocuments } from "yaml";
import { z } from "zod";
import { textMap } from "../core/rules";
import { admissionRule, callKeys } from "../webhook/schema";

/** What keyturn takes from the manifest of `pepr build`. Its Secrets are never read. */

const strings = z.array(z.string());

const rights = z.object({
  rules: z.array(
    z
      .object({
        apiGroups: strings.optional(),
        resources: strings.optional(),
        resourceNames: strings.optional(),
        nonResourceURLs: strings.optional(),
        verbs: strings,
      })
      .transform(({ nonResourceURLs, ...rule }) => ({ ...rule, nonResourceUrls: nonResourceURLs })),
  ),
});

const container = z.object({
  name: z.string(),
  image: z.string(),
  args: strings,
  env: z.array(z.object({ name: z.string(), value: z.coerce.string() })),
  resources: z.object({ requests: textMap.optional(), limits: textMap.optional() }),
});

const pod = z.object({
  metadata: z.object({ labels: textMap }),
  spec: z.object({
    containers: z.tuple([container]),
    priorityClassName: z.string().optional(),
    terminationGracePeriodSeconds: z.number().optional(),
    imagePullSecrets: z.array(z.object({ name: z.string() })).default([]),
  }),
});

const deployment = z.object({ spec: z.object({ template: pod }) });

const configuration = z.object({
  webhooks: z.array(
    z.object({
      ...callKeys,
      rules: z.array(admissionRule),
      namespaceSelector: z.object({ matchExpressions: z.array(z.object({ values: strings })) }),
    }),
  ),
});

export type PeprPod = z.output<typeof pod>;
export type PeprHook = z.output<typeof configuration>["webhooks"][number];

export interface PeprManifest {
  readonly rbac: z.output<typeof rights>["rules"];
  readonly admission?: PeprPod;
  readonly watcher?: PeprPod;
  readonly mutating: PeprHook[];
  readonly validating: PeprHook[];
}

export function parseManifest(text: string, name: string): PeprManifest {
  const objects = parseAllDocuments(text).map(
    (document) => document.toJS() as { kind?: string; metadata?: { name?: string } } | null,
  );
  const find = <T>(kind: string, schema: z.ZodType<T>, suffix = ""): T | undefined => {
    const found = objects.find((o) => o?.kind === kind && o.metadata?.name === name + suffix);
    const parsed = schema.optional().safeParse(found);
    if (parsed.success) return parsed.data;
    throw new Error(`has a ${kind} unlike that of pepr 1.1.4; build it with that version`);
  };
  return {
    rbac: find("ClusterRole", rights)?.rules ?? [],
    admission: find("Deployment", deployment)?.spec.template,
    watcher: find("Deployment", deployment, "-watcher")?.spec.template,
    mutating: find("MutatingWebhookConfiguration", configuration)?.webhooks ?? [],
    validating: find("ValidatingWebhookConfiguration", configuration)?.webhooks ?? [],
  };
}
