import { z } from "zod";
import { anyText, textMap } from "../core/rules";
import { NAMESPACE_LABEL } from "../kubernetes/names";
import { admissionRule, callKeys } from "../webhook/schema";
import { HEALTH_PATH, MOUNT_PATHS, PEPR_NAMESPACE, PORT } from "./names";

/**
 * The objects that `pepr build` 1.1.4 writes. Every schema is strict, and a part that keyturn makes by
 * itself must be just as Pepr writes it, so that nothing in a manifest is lost without a word.
 */

const RBAC_GROUP = "rbac.authorization.k8s.io";
const strings = z.array(z.string());
/** A part for which keyturn has its own value. */
const replaced = z.unknown().optional();

/** Accepts only this value, and finds the place where another differs. It may hold schemas. */
function exactly(value: unknown): z.ZodType {
  if (value instanceof z.ZodType) return value;
  if (Array.isArray(value)) return z.tuple(value.map(exactly) as [z.ZodType]);
  if (typeof value !== "object" || value === null) return z.literal(value as string);
  const entries = Object.entries(value).map(([key, item]) => [key, exactly(item)] as const);
  return z.strictObject(Object.fromEntries(entries));
}

/** The kind and the name have been checked by the time that a schema is chosen. */
function object<Shape extends z.ZodRawShape>(apiVersion: string, shape: Shape) {
  return z.strictObject({ apiVersion: z.literal(apiVersion), kind: z.string(), ...shape });
}

const clusterWide = z.strictObject({ name: z.string() });
const namespaced = clusterWide.extend({ namespace: z.literal(PEPR_NAMESPACE) });

export const namespace = object("v1", {
  metadata: clusterWide.extend({ labels: textMap.default({}) }),
});

export const account = object("v1", { metadata: namespaced });

/** Its data is taken out before it gets here. */
export const secret = object("v1", { metadata: namespaced, type: z.string() });

export const clusterRole = object(`${RBAC_GROUP}/v1`, {
  metadata: clusterWide,
  rules: z.array(
    z
      .strictObject({
        apiGroups: strings.optional(),
        resources: strings.optional(),
        resourceNames: strings.optional(),
        nonResourceURLs: strings.optional(),
        verbs: strings.min(1, "is empty; give the rule in pepr.rbac its verbs"),
      })
      .transform(({ nonResourceURLs, ...rule }) => ({ ...rule, nonResourceUrls: nonResourceURLs })),
  ),
});

/** Pepr binds it to an account that it never makes, so it grants nothing and keyturn leaves it out. */
export const storeRole = object(`${RBAC_GROUP}/v1`, {
  metadata: namespaced,
  rules: exactly([
    {
      apiGroups: ["pepr.dev"],
      resources: ["peprstores"],
      resourceNames: [""],
      verbs: ["create", "get", "patch", "watch"],
    },
  ]),
});

/** Gives the role of that name to the account of that name. */
export function binding(kind: "Role" | "ClusterRole", name: string): z.ZodType {
  return object(`${RBAC_GROUP}/v1`, {
    metadata: kind === "Role" ? namespaced : clusterWide,
    roleRef: exactly({ apiGroup: RBAC_GROUP, kind, name }),
    subjects: exactly([{ kind: "ServiceAccount", name, namespace: PEPR_NAMESPACE }]),
  });
}

export type Controller = "admission" | "watcher";

export function serverName(module: string, controller: Controller): string {
  return controller === "watcher" ? `${module}-watcher` : module;
}

function podLabels(module: string, controller: Controller): Record<string, string> {
  return { app: serverName(module, controller), "pepr.dev/controller": controller };
}

export function service(module: string, controller: Controller): z.ZodType {
  return object("v1", {
    metadata: namespaced.extend({ labels: exactly({ "pepr.dev/controller": controller }) }),
    spec: exactly({
      selector: podLabels(module, controller),
      ports: [{ port: 443, targetPort: PORT }],
    }),
  });
}

const variable = z.strictObject({
  name: z.string(),
  // As in Kubernetes, a variable without a value is empty.
  value: z
    .union([anyText, z.null()], "is not text; pepr.env cannot refer to a Secret or a field")
    .optional()
    .transform((value) => value ?? ""),
});

/** Kubernetes would fill in `$(NAME)` from the variables before it, and keyturn passes it on as text. */
const environment = z.array(variable).superRefine((variables, context) => {
  variables.forEach(({ name, value }, index) => {
    const earlier = variables.slice(0, index).map((each) => each.name);
    const used = [...value.matchAll(/\$\$|\$\((.+?)\)/g)]
      .map(([, reference = ""]) => reference)
      .find((reference) => earlier.includes(reference) || /^KUBERNETES_\w+$/.test(reference));
    if (!used) return;
    const message = `has $(${used}) in ${name}, which keyturn does not expand; write the value out`;
    context.addIssue({ code: "custom", message });
  });
});

const probe = exactly({
  httpGet: { path: HEALTH_PATH, port: PORT, scheme: "HTTPS" },
  initialDelaySeconds: replaced,
});

const userIds = { runAsUser: z.int().min(1), runAsGroup: z.int(), runAsNonRoot: z.literal(true) };

function pod(module: string, controller: Controller) {
  const secrets = [
    { name: "tls-certs", suffix: "tls", mountPath: MOUNT_PATHS.tls },
    { name: "api-path", suffix: "api-path", mountPath: MOUNT_PATHS.apiPath },
    { name: "module", suffix: "module", mountPath: MOUNT_PATHS.code },
  ].filter(({ name }) => controller === "admission" || name !== "api-path");
  const container = z.strictObject({
    name: z.string(),
    image: z.string(),
    imagePullPolicy: z.enum(["Always", "IfNotPresent", "Never"]),
    args: strings,
    env: environment,
    resources: z.strictObject({ requests: textMap.optional(), limits: textMap.optional() }),
    ports: exactly([{ containerPort: PORT }]),
    readinessProbe: probe,
    livenessProbe: probe,
    securityContext: z.strictObject({
      ...userIds,
      allowPrivilegeEscalation: z.literal(false),
      capabilities: exactly({ drop: ["ALL"] }),
    }),
    volumeMounts: exactly(
      secrets.map(({ name, mountPath }) => ({ name, mountPath, readOnly: true })),
    ),
  });
  return z
    .strictObject({
      containers: z.tuple([container]),
      serviceAccountName: z.literal(module),
      securityContext: z.strictObject({ ...userIds, fsGroup: z.int() }),
      priorityClassName: z.string().optional(),
      terminationGracePeriodSeconds: z.number().optional(),
      imagePullSecrets: z.array(z.strictObject({ name: z.string() })).default([]),
      volumes: exactly(
        secrets.map(({ name, suffix }) => ({
          name,
          secret: { secretName: `${module}-${suffix}` },
        })),
      ),
    })
    .refine(
      ({ securityContext: ids, containers: [{ securityContext: own }] }) =>
        own.runAsUser === ids.runAsUser && own.runAsGroup === ids.runAsGroup,
      "gives the container other user ids than the pod; make them the same",
    );
}

export function deployment(module: string, controller: Controller) {
  const labels = podLabels(module, controller);
  const isWatcher = controller === "watcher";
  return object("apps/v1", {
    metadata: namespaced.extend({ labels: textMap, annotations: textMap.default({}) }),
    spec: z.strictObject({
      replicas: z.literal(isWatcher ? 1 : 2),
      strategy: isWatcher ? exactly({ type: "Recreate" }) : z.never().optional(),
      selector: exactly({ matchLabels: labels }),
      template: z.strictObject({
        metadata: exactly({ labels, annotations: { buildTimestamp: replaced } }),
        spec: pod(module, controller),
      }),
    }),
  }).transform(({ metadata, spec }) => ({ metadata, podLabels: labels, spec: spec.template.spec }));
}

const hook = z.strictObject({
  ...callKeys,
  name: replaced,
  clientConfig: exactly({
    caBundle: replaced,
    service: { name: replaced, namespace: PEPR_NAMESPACE, path: replaced },
  }),
  // The API server takes the first that it knows, and all that keyturn supports know v1.
  admissionReviewVersions: z.tuple([z.literal("v1")], z.string()),
  // Kubernetes's default.
  matchPolicy: z.literal("Equivalent"),
  sideEffects: z.literal("None"),
  rules: z.array(admissionRule),
  namespaceSelector: z.strictObject({
    matchExpressions: z.tuple([
      z.strictObject({
        key: z.literal(NAMESPACE_LABEL),
        operator: z.enum(["In", "NotIn"]),
        values: strings.min(1),
      }),
    ]),
  }),
});

export const configuration = object("admissionregistration.k8s.io/v1", {
  metadata: clusterWide,
  webhooks: z.array(hook),
});

/** What keyturn takes from one of the Deployments. */
export type PeprPod = z.output<ReturnType<typeof deployment>>;
export type PeprHook = z.output<typeof hook>;
export type PeprRule = z.output<typeof clusterRole>["rules"][number];
