import { validate } from "../../lib/core/validation";
import { CERTIFICATES } from "../catalog";
import type { ClusterStackKind, StackRef } from "../catalog";
import type { ClusterSettings } from "../config/cluster-schema";
import { ConfigError } from "../config/errors";
import { checkSettings, shownPath } from "../config/project";
import type { Place, Project } from "../config/project";
import { stateSchema } from "../state/schema";
import { recordPath } from "./file";
import type { StackRecord } from "./file";

function connectionOf({ ovh, eks, gke, kubeconfig }: ClusterSettings): Record<string, unknown> {
  const { serviceName, region, kubeId, endpoint } = ovh ?? {};
  return {
    ovh: ovh && { serviceName, region, kubeId, endpoint },
    eks,
    gke,
    kubeconfig: kubeconfig && { path: kubeconfig.typedPath, context: kubeconfig.context },
  };
}

/** The part of the configuration that it takes to find a stack's state and destroy what it made. */
export function fragmentOf({ settings }: Project, ref: StackRef): StackRecord {
  const { name, state, vault } = settings;
  if (ref.kind === CERTIFICATES) return { kind: ref.kind, name, state };
  return {
    kind: ref.kind,
    cluster: ref.clusterName,
    name,
    state,
    connection: connectionOf(ref.cluster),
    vault: ref.kind === "access" ? vault : undefined,
  };
}

/** The project with the name and state that a stack was recorded under. */
export function withRecordedState(project: Project, record: StackRecord): Project {
  const state = validate(stateSchema, record.state);
  if (state.problems) throw new ConfigError(shownPath(recordPath(project)), state.problems);
  return { ...project, settings: { ...project.settings, name: record.name, state: state.value } };
}

/** A stack as it was recorded: its providers and its state, and nothing to keep. */
export function revive(
  place: Place,
  name: string,
  record: StackRecord,
): { project: Project; ref: StackRef } {
  const { kind, cluster: clusterName = "", connection, name: projectName, state, vault } = record;
  const config = { name: projectName, state, vault };
  const clusters = connection ? { [clusterName]: connection } : {};
  const result = checkSettings({ ...config, clusters }, place.dir);
  if (result.problems) throw new ConfigError(shownPath(recordPath(place)), result.problems);
  const project = { ...place, settings: result.value };
  if (kind === CERTIFICATES) return { project, ref: { name, kind } };
  const cluster = project.settings.clusters[clusterName] ?? {};
  return { project, ref: { name, kind: kind as ClusterStackKind, clusterName, cluster } };
}
