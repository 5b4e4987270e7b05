import type { Area } from "../lib/access/facts";
import { IDENTIFYING_NAMESPACE } from "../lib/guards/cluster-pin";
import { pinFault } from "../lib/guards/pin";
import type { PinKind, Pinned } from "../lib/guards/pin";
import { OTHER_PROJECT } from "../stacks/project-pin";
import { ORIGINAL_PROJECT } from "../stacks/record/file";
import type { Listed } from "./clients/metadata";
import type { Systems } from "./systems";
import type { Target } from "./target";
import type { State } from "./terraform/state";
import { recordedIn } from "./views";
import type { Found } from "./views";

/** The file or the environment leads somewhere else than the state was made for. */
export class Elsewhere extends Error {
  constructor(
    readonly pin: PinKind,
    readonly fault: string,
  ) {
    const accept = `If that is meant, run keyturn deploy --accept ${pin}`;
    super(`${fault} ${pin === "project" ? OTHER_PROJECT : accept}.`);
  }
}

export function pinsIn(state: State, kinds: PinKind[]): (Pinned & { address: string })[] {
  return state
    .instances<{ input?: { value?: Pinned } }>("terraform_data")
    .flatMap(({ address, attributes }) => {
      const pinned = attributes.input?.value;
      return pinned && kinds.includes(pinned.pin) ? { ...pinned, address } : [];
    });
}

function expectSame(pin: PinKind, pinned: string, found: string): void {
  if (pinned !== found) throw new Elsewhere(pin, pinFault(pin, pinned, found));
}

/** For a state that has no pin yet: the right system has at least one of the things in it. */
async function expectAny(pin: PinKind, probes: (() => Promise<unknown>)[]): Promise<void> {
  for (const probe of probes) if (await probe()) return;
  if (probes.length === 0) return;
  throw new Elsewhere(
    pin,
    `This ${pin} has nothing of what the stack deployed, so it may be another.`,
  );
}

export async function confirmCluster(state: State, systems: Systems): Promise<void> {
  const uidAt = async (provider: string | undefined, path: string): Promise<string> =>
    (await systems.object<Listed>(provider, `/api/v1/namespaces/${path}`))?.metadata.uid ?? "none";
  const pins = pinsIn(state, ["cluster"]);
  for (const { id, provider } of pins)
    expectSame("cluster", id, await uidAt(provider ?? undefined, IDENTIFYING_NAMESPACE));
  if (pins.length > 0) return;
  const probes = ["kubernetes_namespace_v1", "kubernetes_service_account_v1"]
    .flatMap((type) => state.objects(type))
    .map(({ namespace, name, uid, provider }) => async () => {
      const path = namespace ? `${namespace}/serviceaccounts/${name}` : name;
      return (await uidAt(provider, path)) === uid;
    });
  await expectAny("cluster", probes);
}

export async function confirmVault(state: State, systems: Systems): Promise<void> {
  const pins = pinsIn(state, ["vault"]);
  for (const { id, provider, at } of pins)
    expectSame("vault", id, await systems.vault(provider ?? undefined).mountId(at ?? ""));
  if (pins.length > 0) return;
  const probes = recordedIn(state, ["token"]).flatMap(({ location, facts }) => {
    const { vaultProvider } = facts as Pick<Area, "vaultProvider">;
    return location ? () => systems.vault(vaultProvider).read(location) : [];
  });
  await expectAny("vault", probes);
}

export function confirmProject(state: State, { projectId }: Target): void {
  for (const { id } of pinsIn(state, ["project"])) expectSame("project", id, projectId?.() ?? id);
}

/** A shared state with no pin was deployed before there were ids, so a project that has one is newer. */
export function refuseTakeover(state: State, { projectId }: Target, departed: Found[]): void {
  if (!projectId || pinsIn(state, ["project"]).length > 0) return;
  if (departed.some(({ name }) => name)) expectSame("project", ORIGINAL_PROJECT, projectId());
}

function confirmName(state: State, target: Target): void {
  const homes = new Map(
    state.objects("kubernetes_namespace_v1").map((each) => [each.address, each]),
  );
  for (const { home = "", namespace } of target.areas()) {
    const deployed = homes.get(home)?.name;
    if (deployed === undefined || deployed === namespace) continue;
    const fault = `This stack's accounts are in ${deployed}, and its name now leads to ${namespace}. A deploy would replace every token.`;
    throw new Elsewhere("name", fault);
  }
}

/** Throws an `Elsewhere` unless this is the project, name, cluster and Vault that the state was made for. */
export async function confirmIdentity(
  target: Target,
  state: State,
  systems: Systems,
  except: PinKind[] = [],
): Promise<void> {
  confirmProject(state, target);
  if (!except.includes("name")) confirmName(state, target);
  const checks = await Promise.allSettled([
    except.includes("cluster") || confirmCluster(state, systems),
    except.includes("vault") || confirmVault(state, systems),
  ]);
  const failures = checks.flatMap((each) =>
    each.status === "rejected" ? (each.reason as Error) : [],
  );
  const failure = failures.find((each) => each instanceof Elsewhere) ?? failures[0];
  if (failure) throw failure;
}
