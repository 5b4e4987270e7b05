import { resolveChart } from "../../lib/load-balancer/chart";
import { chartObjectNames } from "../../lib/load-balancer/values";
import { PEPR_NAMESPACE, readPeprBuild } from "../../lib/pepr/build";
import { objectNames } from "../../lib/webhook/object-names";
import type { WebhookObjectNames } from "../../lib/webhook/object-names";
import type { StackRef } from "../../stacks/catalog";
import { CONTROLLER } from "../inventory";

export type ConfigurationKind = "Mutating" | "Validating";

/** Where a webhook's certificate should be in the cluster, and from which CA. */
export interface WebhookNames extends WebhookObjectNames {
  readonly name: string;
  readonly namespace: string;
  readonly caVersion: number;
  /** The configurations that must exist. */
  readonly kinds: ConfigurationKind[];
}

export function webhookNamesOf(ref: StackRef): WebhookNames[] {
  if (ref.kind === "certificates") return [];
  const { kind, cluster } = ref;
  const controller = cluster.loadBalancerController;
  if (kind === "load-balancer" && controller) {
    const names = chartObjectNames(resolveChart(controller).name, controller.values);
    const { namespace, caVersion } = controller;
    return [{ name: CONTROLLER, namespace, caVersion, ...names, kinds: ["Mutating"] }];
  }
  // In development mode there is no Secret, and no registration unless keyturn dev runs.
  const deployed = Object.entries(cluster.webhooks ?? {}).filter(([, entry]) => !entry.dev);
  return deployed.map(([name, entry]) => {
    const build = entry.pepr === undefined ? undefined : readPeprBuild(entry.pepr);
    const { mutating = [], validating = [] } = build ?? entry;
    return {
      name,
      ...objectNames(build?.name ?? name),
      namespace: build ? PEPR_NAMESPACE : (entry.namespace ?? name),
      caVersion: entry.caVersion,
      kinds: [
        mutating.length > 0 && ("Mutating" as const),
        validating.length > 0 && ("Validating" as const),
      ].filter((each) => each !== false),
    };
  });
}
