import { z } from "zod";
import {
  anyText,
  crossChecked,
  exactlyOne,
  flag,
  knownAtSynth,
  listOf,
  matching,
  named,
  text,
  textMap,
  wholeNumber,
} from "../core/rules";
import type { Rule } from "../core/rules";
import type { Report } from "../core/validation";
import { dnsSubdomain, namespaceName } from "../kubernetes/names";
import { policyRule } from "../kubernetes/rbac";
import { certificateOptionKeys, checkCertificateOptions, host } from "../tls/schema";

/** A Service's name, with room for the suffixes of the other objects' names. */
export const webhookName: Rule = matching(
  /^[a-z]([-a-z0-9]{0,53}[a-z0-9])?$/,
  'cannot name a Service; use up to 55 lowercase letters, digits and "-", starting with a letter',
);

const port = wholeNumber(1, 65_535);
const urlPath = text(
  matching(/^\/[^\s?#]*$/, 'is not a URL path; start it with "/", without a query'),
);

const labelSelector = z.strictObject({
  matchLabels: textMap.optional().describe("Labels that must have these values"),
  matchExpressions: z
    .array(
      z.strictObject({
        key: text().describe("The label"),
        operator: z.enum(["In", "NotIn", "Exists", "DoesNotExist"]).describe("The test"),
        values: listOf(anyText).optional().describe("The values, for In and NotIn"),
      }),
    )
    .optional()
    .describe("Further requirements"),
});

export const admissionRule = z.strictObject({
  apiGroups: listOf(anyText).describe('API groups; "" is the core group'),
  apiVersions: listOf(text()).describe("API versions"),
  resources: listOf(text()).describe("Resources and subresources"),
  operations: listOf(z.enum(["CREATE", "UPDATE", "DELETE", "CONNECT", "*"])).describe("Operations"),
  scope: z.enum(["Cluster", "Namespaced", "*"]).optional().describe("Which kind of resource"),
});

export const callKeys = {
  failurePolicy: z
    .enum(["Fail", "Ignore"])
    .optional()
    .describe("By default Fail, or what Pepr built; Ignore in development mode"),
  timeoutSeconds: wholeNumber(1, 30).optional().describe("By default 10, or what Pepr built"),
  objectSelector: labelSelector
    .optional()
    .describe("Narrows the calls to objects with these labels"),
};

const hook = z.strictObject({
  path: urlPath.describe("The URL path on the server"),
  rules: listOf(admissionRule).describe("The requests that it is called for"),
  ...callKeys,
});

const trafficSource = crossChecked(
  z.strictObject({
    cidr: text(matching(/^[\da-f.:]+\/\d+$/i, "is not a range; write it like 10.0.0.0/16"))
      .optional()
      .describe("An address range; or give namespace"),
    namespace: namespaceName.optional().describe("The pods of a namespace"),
    podLabels: textMap.optional().describe("Narrows namespace to pods with these labels"),
  }),
  (source, report) => {
    exactlyOne(source, ["cidr", "namespace"], report);
    if (source.cidr && source.podLabels) report(["podLabels"], "needs namespace, not cidr");
  },
);

export const webhookKeys = {
  ...certificateOptionKeys,
  ...callKeys,
  createNamespace: flag
    .optional()
    .describe("Create the namespace; by default yes, except default and kube-*"),
  ignoreNamespaces: z.array(namespaceName).default([]).describe("Further namespaces to skip"),
  allowFrom: listOf(trafficSource).optional().describe("Narrows the NetworkPolicy's sources"),
  replicas: wholeNumber(1, 100).default(2).describe("The number of pods"),
  env: named(matching(/^[^=\s]+$/, "is not a variable's name"), anyText)
    .default({})
    .describe("Environment variables, which plans show"),
  imagePullSecrets: z
    .array(text(dnsSubdomain()))
    .default([])
    .describe("Secrets for pulling the image"),
  preStop: listOf(anyText).optional().describe("A command to run before a pod is stopped"),
  wait: flag.default(true).describe("Register only once the pods are ready"),
  dev: z
    .strictObject({
      host: host.describe("This machine's name or address, as the API server reaches it"),
      port: port.describe("The port to listen on"),
    })
    .optional()
    .describe("Development mode: register at this address, and deploy no workload"),
};

/** No defaults here: the file tells a server from a Pepr module by which keys are given. */
export const serverKeys = {
  image: text().optional().describe("The server's image; or give pepr"),
  namespace: knownAtSynth(namespaceName).optional().describe("By default the webhook's name"),
  port: port.optional().describe("The server's HTTPS port; by default 8443"),
  command: listOf(anyText).optional().describe("The container's command"),
  args: z.array(anyText).optional().describe("The container's arguments"),
  tlsMountPath: text(matching(/^\/[^:]+$/, "is not an absolute path; write it like /etc/tls"))
    .optional()
    .describe("The folder of tls.crt and tls.key; by default /etc/webhook/tls"),
  healthPath: urlPath.optional().describe("What probes ask for; by default they open the port"),
  resources: z
    .strictObject({
      requests: textMap.optional().describe("By default 50m CPU and 64Mi, unless limits are given"),
      limits: textMap.optional().describe("Limits"),
    })
    .optional()
    .describe("The container's requests and limits"),
  rbac: listOf(policyRule).optional().describe("The server's rights in the whole cluster"),
  mutating: z.array(hook).optional().describe("The mutating hooks"),
  validating: z.array(hook).optional().describe("The validating hooks"),
};

export type WebhookSettings = z.output<z.ZodObject<typeof webhookKeys>>;
export type ServerSettings = z.output<z.ZodObject<typeof serverKeys>>;

export function checkServer(server: ServerSettings & WebhookSettings, report: Report): void {
  if (server.image === undefined && !server.dev) report(["image"], "is missing; give the image");
  if (!server.mutating?.length && !server.validating?.length) {
    report([], "has no hook; add mutating or validating");
  }
}

export const admissionWebhookSchema = crossChecked(
  z.strictObject({ ...webhookKeys, ...serverKeys, name: knownAtSynth(text(webhookName)) }),
  (value, report) => {
    checkCertificateOptions(value, report);
    checkServer(value, report);
  },
);
