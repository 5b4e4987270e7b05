import type { Area } from "../lib/access/facts";
import { areasOf, rotatablesOf } from "../lib/rotation/declare";
import { VERSION_KEYS } from "../lib/rotation/manifest";
import { detachedRoot } from "../lib/core/cdktf-internals";
import type { Rotatable } from "../lib/rotation/manifest";
import { addStack } from "../stacks/add-stacks";
import { AMBIENT_ALIAS, awsAccountsOf } from "../stacks/aws-accounts";
import { entriesOf, pick, prerequisitesOf } from "../stacks/catalog";
import type { StackRef } from "../stacks/catalog";
import { KUBE_ID_OUTPUT } from "../stacks/cluster-stack";
import { keyturnCommand } from "../stacks/command-lines";
import type { KubeconfigRef } from "../stacks/config/kubeconfig";
import { openYaml } from "../stacks/config/project";
import type { Project } from "../stacks/config/project";
import { numbersOf } from "../stacks/config/rotations";
import { addStackFor } from "../stacks/partial-stacks";
import { projectIdOf } from "../stacks/record/file";
import { stateLocation } from "../stacks/state/location";
import { Aws } from "./clients/aws";
import { accessOfCluster } from "./clients/cluster-access";
import type { Shared } from "./clients/kubernetes/locate";
import { placeIn } from "./context";
import type { Context } from "./context";
import { once } from "./once";
import { Systems } from "./systems";
import type { Providers } from "./systems";
import { readState } from "./terraform/backend";
import type { State } from "./terraform/state";

/** Remedies, in the words for the stack at hand. */
export interface Advice {
  readonly deploy: string;
  readonly rotate: string;
  /** Deletes what a killed run has left. An app of your own has no such command. */
  readonly clear?: string;
}

/** A stack as the operations see it, whether it comes from the file or from a user's own app. */
export interface Target {
  readonly name: string;
  /** Left out where no other project could share the state. */
  readonly projectId?: () => string;
  /** What Terraform signs in with, where the file names it. */
  readonly kubeconfig?: KubeconfigRef;
  /** The manifest. Given names, it may leave the others out. */
  wanted(names?: Set<string>): Rotatable[];
  areas(): Area[];
  readState(): Promise<State>;
  /** For a fresh look at the real systems. */
  connect(): Systems;
  readonly deployAdvice: string;
  readonly clearAdvice?: string;
  /** Where a thing's version is written. */
  placeOf(thing: Pick<Rotatable, "kind" | "name">): string;
  rotateAdvice(thing: Pick<Rotatable, "kind" | "name">): string;
  /** Whether an address belongs to a part of the app that is not keyturn's. */
  isForeign?(address: string): boolean;
}

/** What a fleet's stacks read or sign in to only once. */
export function sharedClients({ env }: Context): Shared {
  return { kubeconfigs: new Map(), vaults: new Map(), aws: new Aws(env) };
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
  };
  const file = once(() => openYaml(placeIn(context)));
  return {
    name: ref.name,
    kubeconfig: cluster.kubeconfig,
    projectId:
      stateLocation(project, ref.name).type === "local" ? undefined : () => projectIdOf(project),
    wanted: (names) =>
      rotatablesOf(
        names
          ? addStackFor(detachedRoot(), project, ref, names)
          : addStack(detachedRoot(), project, ref),
      ),
    areas: once(() =>
      ref.kind === "access" ? areasOf(addStackFor(detachedRoot(), project, ref, new Set())) : [],
    ),
    clearAdvice: `run ${keyturnCommand(project, "deploy", ref.name)}`,
    placeOf: ({ kind, name }) => {
      const entry = pick("entry", name, entriesOf(project.settings, ref));
      const [path = []] = numbersOf(ref, entry, VERSION_KEYS[kind]);
      return `${path.join(".")} (${file().source}:${file().lineOf(path)})`;
    },
    readState: () => stateOf(ref.name),
    connect: () => new Systems(providers, context.env, shared),
    deployAdvice: `run ${keyturnCommand(project, "deploy", ref.name)}`,
    rotateAdvice: ({ name }) =>
      `run ${keyturnCommand(project, "rotate", ref.name, name, "--apply")}`,
  };
}
