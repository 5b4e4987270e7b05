import { App } from "cdktf";
import { privilegedNamespaces } from "../lib/access/token-reach";
import { rotatablesOf } from "../lib/rotation/declare";
import type { Rotatable } from "../lib/rotation/manifest";
import { addStack } from "../stacks/add-stacks";
import { AMBIENT_ALIAS, awsAccountsOf } from "../stacks/aws-accounts";
import { prerequisitesOf } from "../stacks/catalog";
import type { StackRef } from "../stacks/catalog";
import { KUBE_ID_OUTPUT } from "../stacks/cluster-stack";
import { deployCommand, keyturnCommand } from "../stacks/command-lines";
import type { KubeconfigRef } from "../stacks/config/kubeconfig";
import type { Project } from "../stacks/config/project";
import { addStackFor } from "../stacks/partial-stacks";
import { stateLocation } from "../stacks/state/location";
import { accessOfCluster } from "./clients/cluster-access";
import type { Shared } from "./clients/kubernetes/locate";
import type { Context } from "./context";
import { Systems } from "./systems";
import type { Providers } from "./systems";
import { readState } from "./terraform/backend";
import type { State } from "./terraform/state";

/** Remedies, in the words for the stack at hand. */
export interface Advice {
  readonly deploy: string;
  readonly rotate: string;
}

/** A stack as the operations see it, whether it comes from the file or from a user's own app. */
export interface Target {
  readonly name: string;
  /** The namespaces whose accounts reach everything. */
  readonly privileged: string[];
  /** What Terraform signs in with, where the file names it. */
  readonly kubeconfig?: KubeconfigRef;
  /** The manifest. Given names, it may leave the others out. */
  wanted(names?: Set<string>): Rotatable[];
  readState(): Promise<State>;
  /** For a fresh look at the real systems. */
  connect(): Systems;
  readonly deployAdvice: string;
  rotateAdvice(thing: Pick<Rotatable, "kind" | "name">): string;
  /** Whether an address belongs to a part of the app that is not keyturn's. */
  isForeign?(address: string): boolean;
}

export function fileTarget(
  context: Context,
  project: Project,
  ref: StackRef,
  shared?: Shared,
): Target {
  const cluster = "cluster" in ref ? ref.cluster : {};
  const stateOf = (name: string): Promise<State> =>
    readState(context, stateLocation(project, name));
  const createdKubeId = async (): Promise<string | undefined> =>
    (await stateOf(prerequisitesOf(ref)[0] ?? ref.name)).outputs[KUBE_ID_OUTPUT]?.value?.toString();
  const providers: Providers = {
    cluster: () => accessOfCluster(cluster, createdKubeId),
    vault: () => project.settings.vault,
    aws: (reference) => awsAccountsOf(project)[reference.split(".")[1] ?? AMBIENT_ALIAS] ?? {},
    privileged: privilegedNamespaces(cluster.loadBalancerController?.namespace),
  };
  return {
    name: ref.name,
    kubeconfig: cluster.kubeconfig,
    privileged: providers.privileged,
    wanted: (names) => {
      // An App wants a folder that exists. Nothing is written there, since it is not synthesized.
      const app = new App({ outdir: project.dir, stackTraces: false });
      return rotatablesOf(
        names ? addStackFor(app, project, ref, names) : addStack(app, project, ref),
      );
    },
    readState: () => stateOf(ref.name),
    connect: () => new Systems(providers, context.env, shared),
    deployAdvice: `run ${deployCommand(project, ref)}`,
    rotateAdvice: ({ name }) =>
      `run ${keyturnCommand(project, "rotate", ref.name, name, "--apply")}`,
  };
}
