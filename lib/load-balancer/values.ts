import { z } from "zod";
import { crossChecked, flag, knownAtSynth, text } from "../core/rules";
import { ROLE_ANNOTATION } from "../iam/service-account-role";
import { dnsLabel, dnsSubdomain, MANAGED_BY } from "../kubernetes/names";
import type { WebhookObjectNames } from "../tls/facts";

const FROM_KEYTURN: Record<string, string> = {
  webhookTLS: "would replace the certificate that keyturn holds",
  clusterName: "comes from the cluster, and the IAM policy is bound to it",
  region: "comes from the cluster",
  vpcId: "would differ from the IAM policy's; set vpcId beside values instead",
  vpcTags: "would pick a VPC that the IAM policy does not know; set vpcId beside values instead",
  namespaceOverride: "would move the pods from their role; set namespace beside values instead",
};

/** An empty value is the chart's way of saying "the default". */
const unlessEmpty = <T>(schema: z.ZodType<T>) =>
  z
    .preprocess((value) => (value === "" || value === null ? undefined : value), schema.optional())
    .optional();

/** The user's values. Those that decide the certificate's names or the identity are read, or refused. */
export const userValues = crossChecked(
  z.looseObject({
    nameOverride: unlessEmpty(knownAtSynth(text(dnsLabel()))),
    enableCertManager: unlessEmpty(flag),
    cluster: unlessEmpty(z.looseObject({ dnsDomain: unlessEmpty(text(dnsSubdomain())) })),
    serviceAccount: unlessEmpty(
      z.looseObject({
        name: unlessEmpty(text(dnsSubdomain())),
        create: unlessEmpty(flag),
        annotations: unlessEmpty(z.looseObject({})),
      }),
    ),
    podDisruptionBudget: unlessEmpty(z.looseObject({})),
  }),
  (values, report) => {
    for (const [key, reason] of Object.entries(FROM_KEYTURN)) {
      if (values[key] !== undefined) report([key], `cannot be set, as it ${reason}`);
    }
    if (values.enableCertManager) {
      report(["enableCertManager"], "would make the chart ignore keyturn's certificate; remove it");
    }
    if (values.serviceAccount?.annotations?.[ROLE_ANNOTATION] !== undefined) {
      const path = ["serviceAccount", "annotations", ROLE_ANNOTATION];
      report(path, "would replace the role that keyturn makes; remove it");
    }
  },
);

export type UserValues = z.output<typeof userValues>;

/** The names of the webhook's objects, as the chart derives them. */
export function chartObjectNames(chartName: string, values: UserValues): WebhookObjectNames {
  const stem = values.nameOverride ?? chartName.replace(/-controller$/, "");
  const prefix = stem.slice(0, 42).replace(/-$/, "");
  return {
    service: `${prefix}-webhook-service`,
    secret: `${prefix}-tls`,
    configuration: `${prefix}-webhook`,
  };
}

/** What holds unless the user's values say otherwise. */
export function defaultValues(values: UserValues): object {
  // Kubernetes refuses a budget with both bounds.
  const hasOwnBound = values.podDisruptionBudget?.minAvailable !== undefined;
  // Stacks deploy side by side, and the webhooks' own Services must not wait for this controller.
  const matchExpressions = Object.entries(MANAGED_BY).map(([key, value]) => ({
    key,
    operator: "NotIn",
    values: [value],
  }));
  return {
    replicaCount: 2,
    podDisruptionBudget: hasOwnBound ? {} : { maxUnavailable: 1 },
    serviceMutatorWebhookConfig: { objectSelector: { matchExpressions } },
  };
}
