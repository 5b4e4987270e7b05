import type { Construct } from "constructs";
import { AccessStack } from "./access-stack";
import { prerequisitesOf, stacksOf } from "./catalog";
import type { StackRef } from "./catalog";
import { CertificatesStack } from "./certificates-stack";
import { ClusterStack } from "./cluster-stack";
import type { Project } from "./config/project";
import { keepEndpoint } from "./first-endpoint";
import { makePrivateFolder } from "./folders";
import type { KeyturnStack } from "./keyturn-stack";
import { LoadBalancerStack } from "./load-balancer-stack";
import { updateRecord } from "./record/update";
import { guardBackup } from "./state/backup-guard";
import { stateLocation } from "./state/location";
import { WebhooksStack } from "./webhooks-stack";
import { withoutStackTraces } from "../lib/core/cdktf-internals";

function newStack(scope: Construct, project: Project, ref: StackRef): KeyturnStack {
  switch (ref.kind) {
    case "cluster":
      return new ClusterStack(scope, project, ref);
    case "access":
      return new AccessStack(scope, project, ref);
    case "load-balancer":
      return new LoadBalancerStack(scope, project, ref);
    case "webhooks":
      return new WebhooksStack(scope, project, ref);
    case "certificates":
      return new CertificatesStack(scope, project);
  }
}

export function addStack(scope: Construct, project: Project, ref: StackRef): KeyturnStack {
  return withoutStackTraces(() => {
    const stack = newStack(scope, project, ref);
    guardBackup(stack, stateLocation(project, ref.name));
    if ("cluster" in ref && ref.kind !== "cluster" && ref.cluster.kubeconfig)
      keepEndpoint(stack, ref.cluster.kubeconfig);
    return stack;
  });
}

/** Adds every stack of a project, each after those that it depends on. */
export function addProjectStacks(scope: Construct, project: Project): KeyturnStack[] {
  updateRecord(project);
  const stacks = new Map<string, KeyturnStack>();
  for (const ref of stacksOf(project.settings)) {
    const stack = addStack(scope, project, ref);
    for (const name of prerequisitesOf(ref)) stack.addDependency(stacks.get(name) as KeyturnStack);
    stacks.set(ref.name, stack);
  }
  makePrivateFolder(project, "state");
  return [...stacks.values()];
}
