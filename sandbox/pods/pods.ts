import { randomInt } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import type { Duplex } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { LOOPBACK } from "../ports";
import type { Sandbox } from "../sandbox";
import type { Kubernetes } from "../servers/kubernetes";
import type { MountedFiles, Pod, RunningPod, Runtime, Service } from "./objects";

/** A deleted pod gets no new connections, and this long to finish those that it has. */
const GRACE_MS = 2000;

function serves({ metadata, spec }: Service, port: number, pod: Pod): boolean {
  const target = spec.ports.find((each) => each.port === port)?.targetPort;
  const labels = Object.entries(spec.selector ?? {});
  return (
    pod.metadata.namespace === metadata.namespace &&
    labels.every(([key, value]) => pod.metadata.labels?.[key] === value) &&
    (pod.spec.containers[0].ports ?? []).some((p) => [p.name, p.containerPort].includes(target))
  );
}

/**
 * Stands in for nodes: it runs each pod, marks it ready, and carries the API server's calls of a
 * Service to a ready pod. The API server still checks the certificate's name and chain itself.
 */
export class Pods {
  /** While true, new pods stay pending. */
  paused = false;
  /** Why pods failed to start. */
  readonly errors: string[] = [];
  private readonly started = new Set<string>();
  private readonly ready = new Map<string, { pod: Pod; running: RunningPod }>();
  private stopped = false;

  private constructor(
    readonly cluster: Kubernetes,
    private readonly runtime: Runtime,
  ) {}

  /** Starts a cluster whose pods run. */
  static async start(sandbox: Sandbox, runtime: (cluster: Kubernetes) => Runtime): Promise<Pods> {
    const [socket, config] = [join(sandbox.dir, "pods.sock"), join(sandbox.dir, "egress.json")];
    const connection = { proxyProtocol: "HTTPConnect", transport: { uds: { udsName: socket } } };
    const kind = { apiVersion: "apiserver.k8s.io/v1beta1", kind: "EgressSelectorConfiguration" };
    writeFileSync(
      config,
      JSON.stringify({ ...kind, egressSelections: [{ name: "cluster", connection }] }),
    );
    const cluster = await sandbox.startKubernetes({
      flags: [`--egress-selector-config-file=${config}`],
    });

    const pods = new Pods(cluster, runtime(cluster));
    const proxy = createServer().on("connect", (request, client: Duplex) => {
      client.on("error", () => undefined);
      pods.route(request.url ?? "", client).catch(() => client.end("HTTP/1.1 503 No pod\r\n\r\n"));
    });
    await once(proxy.listen(socket), "listening");
    const loop = pods.follow();
    sandbox.onStop(() => {
      pods.stopped = true;
      proxy.close();
      return loop;
    });
    return pods;
  }

  /** The pods that are ready in a namespace. */
  in(namespace: string): Pod[] {
    const all = [...this.ready.values()].map(({ pod }) => pod);
    return all.filter(({ metadata }) => metadata.namespace === namespace);
  }

  logOf({ metadata }: Pod): string {
    return this.ready.get(metadata.uid)?.running.log?.() ?? "";
  }

  async filesOf({ metadata, spec }: Pod): Promise<MountedFiles> {
    const files: MountedFiles = new Map();
    for (const { name, mountPath } of spec.containers[0].volumeMounts ?? []) {
      const secret = spec.volumes?.find((volume) => volume.name === name)?.secret?.secretName;
      if (!secret) continue;
      const url = `/api/v1/namespaces/${metadata.namespace}/secrets/${secret}`;
      const { data } = await this.cluster.get<{ data: Record<string, string> }>(url);
      for (const [key, value] of Object.entries(data)) {
        files.set(`${mountPath}/${key}`, Buffer.from(value, "base64"));
      }
    }
    return files;
  }

  private async follow(): Promise<void> {
    while (!this.stopped) {
      const { items } = await this.cluster.get<{ items: Pod[] }>("/api/v1/pods");
      const wanted = items.filter(({ metadata }) => !metadata.deletionTimestamp);
      for (const [uid, { running }] of this.ready) {
        if (wanted.some(({ metadata }) => metadata.uid === uid)) continue;
        this.ready.delete(uid);
        setTimeout(() => running.stop(), GRACE_MS).unref();
      }
      for (const pod of this.paused ? [] : wanted) {
        if (this.started.has(pod.metadata.uid)) continue;
        this.started.add(pod.metadata.uid);
        this.run(pod).catch((error: Error) => this.errors.push(error.message));
      }
      await sleep(150);
    }
  }

  private async run(pod: Pod): Promise<void> {
    const { uid, name, namespace } = pod.metadata;
    this.ready.set(uid, { pod, running: await this.runtime(pod, await this.filesOf(pod)) });
    const conditions = [{ type: "Ready", status: "True", lastTransitionTime: new Date() }];
    await this.cluster.request("PATCH", `/api/v1/namespaces/${namespace}/pods/${name}/status`, {
      status: { phase: "Running", conditions },
    });
  }

  private async route(target: string, client: Duplex): Promise<void> {
    const [address, port] = target.split(":");
    const { items } = await this.cluster.get<{ items: Service[] }>("/api/v1/services");
    const service = items.find(({ spec }) => spec.clusterIP === address);
    const choices = [...this.ready.values()].filter(
      ({ pod }) => service && serves(service, Number(port), pod),
    );
    const chosen = choices[randomInt(choices.length || 1)];
    if (!chosen) throw new Error(`no ready pod is behind ${target}`);
    const upstream = connect(chosen.running.port, LOOPBACK).on("error", () => client.destroy());
    await once(upstream, "connect");
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    client.pipe(upstream).pipe(client);
  }
}
