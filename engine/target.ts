import { App } from "cdktf";
import { tmpdir } from "node:os";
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
import type { Context } from "./context";
import type { Advice } from "./kinds/kind";
import type { Providers } from "./systems";
import { readState } from "./terraform/backend";
import type { State } from "./terraform/state";

/** A stack as the operations see it, whether it comes from the file or from a user's own app. */
export interface Target {
  readonly name: string;
  readonly context: Pick<Context, "env" | "signal">;
  readonly providers: Providers;
  /** What Terraform signs in with, where the file names it. */
  readonly kubeconfig?: KubeconfigRef;
  /** The manifest. Given names, it may leave the others out. */
  wanted(names?: Set<string>): Rotatable[];
  readState(): Promise<State>;
  adviceFor(thing: Pick<Rotatable, "kind" | "name">): Advice;
  /** Whether an address belongs to a part of the app that is not keyturn's. */
  isForeign?(address: string): boolean;
}

/** An App wants a folder that exists. Nothing is written there, since it is not synthesized. */
export function unsynthesizedApp(): App {
  return new App({ outdir: tmpdir(), stackTraces: false });
}

export function fileTarget(context: Context, project: Project, ref: StackRef): Target {
  const cluster = "cluster" in ref ? ref.cluster : {};
  const stateOf = (stack: string): Promise<State> =>
    readState(context, stateLocation(project, stack));
  const createdKubeId = async (): Promise<string | undefined> =>
    (await stateOf(prerequisitesOf(ref)[0] ?? ref.name)).outputs[KUBE_ID_OUTPUT]?.value?.toString();
  return {
    name: ref.name,
    context,
    kubeconfig: cluster.kubeconfig,
    providers: {
      cluster: () => accessOfCluster(cluster, createdKubeId),
      vault: () => project.settings.vault,
      aws: (reference) => awsAccountsOf(project)[reference.split(".")[1] ?? AMBIENT_ALIAS] ?? {},
      privileged: privilegedNamespaces(cluster.loadBalancerController?.namespace),
    },
    wanted: (names) => {
      const app = unsynthesizedApp();
      return rotatablesOf(
        names ? addStackFor(app, project, ref, names) : addStack(app, project, ref),
      );
    },
    readState: () => stateOf(ref.name),
    adviceFor: ({ name }) => ({
      deploy: `run ${deployCommand(project, ref)}`,
      rotate: `run ${keyturnCommand(project, "rotate", ref.name, name, "--apply")}`,
    }),
  };
}
