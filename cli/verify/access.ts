import { parse } from "yaml";
import { z } from "zod";
import { accessNamespace, generationsOf, holdersOf, overlapOf } from "../../lib/access/layout";
import type { Holder } from "../../lib/access/layout";
import { privilegedNamespaces } from "../../lib/access/token-reach";
import { durationSeconds } from "../../lib/core/duration";
import { claimsOf, subjectOf } from "../../lib/kubernetes/token-claims";
import type { ClusterStackRef } from "../../stacks/catalog";
import { deployCommand, keyturnCommand } from "../../stacks/command-lines";
import type { Project } from "../../stacks/config/project";
import { TokenHolder } from "../../engine/clients/cluster";
import { VaultClient } from "../../engine/clients/vault";
import type { VaultEntry } from "../../engine/clients/vault";
import { vaultPathOf } from "../inventory";
import { once } from "../../engine/once";
import { Fault, PULL } from "./check";
import type { Check } from "./check";
import { checkRights } from "./rights";

const WHO_AM_I = "/apis/authentication.k8s.io/v1/selfsubjectreviews";

const kubeconfig = z.object({
  clusters: z.tuple([z.object({ cluster: z.record(z.string(), z.string()) })]),
  users: z.tuple([z.object({ user: z.strictObject({ token: z.string() }) })]),
});

/** Whether the kubeconfig says the same as the keys beside it, so that checking them checks it. */
function isConsistent(entry: VaultEntry): boolean {
  try {
    const { clusters, users } = kubeconfig.parse(
      parse(entry.kubeconfig ?? "", { logLevel: "error" }),
    );
    const { server, "certificate-authority-data": caData } = clusters[0].cluster;
    return (
      server === entry.server && caData === entry.ca_data && users[0].user.token === entry.token
    );
  } catch {
    return false;
  }
}

/** The server and CA that the entries should name, where the file knows them. */
function expectedEndpoint({ cluster }: ClusterStackRef): VaultEntry {
  const { access, gke, ovh, eks, kubeconfig } = cluster;
  const own = ovh || eks ? undefined : gke ? { ...gke, server: gke.endpoint } : kubeconfig;
  return { server: access?.server ?? own?.server, ca_data: access?.caData ?? own?.caData };
}

/** Call it only for a token that the API server has accepted. */
function checkLife(
  entry: VaultEntry,
  { expiresAfter }: Holder,
  deploy: string,
  repair: string,
): void {
  const { iat = 0, exp } = claimsOf(entry.token);
  if (!expiresAfter && exp) throw new Fault("has a token that expires", deploy);
  if (!expiresAfter) return;
  if (!exp) throw new Fault("has a token that never expires", deploy);
  if (Math.abs(Date.parse(entry.expires_at ?? "") / 1000 - exp) > 5 || !entry.expires_at) {
    throw new Fault("has an expires_at that is not its token's", repair);
  }
  if (exp - iat < durationSeconds(expiresAfter)) {
    throw new Fault(
      `was granted ${Math.floor((exp - iat) / 60)}m of the ${expiresAfter} asked for`,
      `${deploy}; if that grants no more, lower expiresAfter to what the cluster does`,
    );
  }
}

export function accessChecks(project: Project, ref: ClusterStackRef): Check[] {
  const home = accessNamespace(project.settings.name);
  const privileged = privilegedNamespaces(ref.cluster.loadBalancerController?.namespace);
  const vault = once(() => new VaultClient(project.settings.vault, process.env));
  const deploy = `run ${deployCommand(ref)}`;

  const check = async (holder: Holder): Promise<void> => {
    const repair = holder.expiresAfter
      ? `run ${keyturnCommand("rotate", ref.name, holder.key, "--apply")}`
      : deploy;
    const path = vaultPathOf(project, ref, holder.key);
    const entry = await vault().read(path);
    if (!entry)
      throw new Fault(
        `has no entry at ${path}`,
        `${deploy}${repair === deploy ? "" : `, or ${repair}`}`,
      );
    const { server = entry.server, ca_data = entry.ca_data } = expectedEndpoint(ref);
    if (!isConsistent(entry) || entry.server !== server || entry.ca_data !== ca_data) {
      throw new Fault(`has an entry at ${path} that was edited`, repair);
    }

    const client = new TokenHolder(entry, ref.cluster.kubeconfig);
    type Review = { status?: { userInfo?: { username: string } } };
    const { status, body } = await client.request<Review>("POST", WHO_AM_I, {});
    if (status === 401) throw new Fault("has a token that the cluster refuses", repair);
    const actual = body.status?.userInfo?.username ?? "nobody";
    const expected = subjectOf(home, generationsOf(holder)[0].accountName);
    if (actual !== expected) {
      const found = overlapOf(actual);
      const newer =
        found?.owner === subjectOf(home, holder.username) && found.version > holder.version;
      throw new Fault(`signs in as ${actual}, not ${expected}`, newer ? PULL : repair);
    }
    checkLife(entry, holder, deploy, repair);
    await checkRights(client, holder, { home, privileged }, deploy);
  };
  const holders = ref.cluster.access ? holdersOf(ref.cluster.access) : [];
  return holders.map((holder) => ({ stack: ref.name, name: holder.key, run: () => check(holder) }));
}
