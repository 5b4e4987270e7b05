import { generateKeyPairSync, randomUUID } from "node:crypto";
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { JsonApi } from "../../engine/clients/json-api";
import type { Reply } from "../../engine/clients/json-api";
import { kubeconfigFor } from "../../engine/clients/kubeconfig";
import { freePort, LOOPBACK } from "../ports";
import type { Processes, Running } from "../processes";

export interface KubernetesOptions {
  /** Further flags for kube-apiserver. */
  readonly flags?: string[];
  /** The URL of an etcd to share with other clusters. By default it starts its own. */
  readonly etcd?: string;
  /** The controllers to run. By default, the usual ones. */
  readonly controllers?: string[];
}

function flags(values: Record<string, string | number | boolean>): string[] {
  return Object.entries(values).map(([name, value]) => `--${name}=${value}`);
}

export async function startEtcd(processes: Processes): Promise<string> {
  const url = `http://${LOOPBACK}:${await freePort()}`;
  const peer = `http://${LOOPBACK}:${await freePort()}`;
  await processes.start({
    command: [
      "etcd",
      ...flags({
        "data-dir": mkdtempSync(join(processes.dir, "etcd-")),
        "listen-client-urls": url,
        "advertise-client-urls": url,
        "listen-peer-urls": peer,
        "initial-advertise-peer-urls": peer,
        "initial-cluster": `default=${peer}`,
        "unsafe-no-fsync": true,
      }),
    ],
    ready: () => new JsonApi(url).request("GET", "/health"),
  });
  return url;
}

/** A real control plane with no nodes: etcd, kube-apiserver and kube-controller-manager. */
export class Kubernetes {
  /** The path of the administrator's kubeconfig. */
  readonly kubeconfig: string;
  private readonly adminToken = randomUUID();
  private readonly caFile: string;
  private readonly running: Running[] = [];
  private api?: JsonApi;

  private constructor(
    readonly server: string,
    private readonly dir: string,
  ) {
    this.kubeconfig = join(dir, "admin.kubeconfig");
    this.caFile = join(dir, "ca.crt");
  }

  static async start(processes: Processes, options: KubernetesOptions): Promise<Kubernetes> {
    const dir = mkdtempSync(join(processes.dir, "kubernetes-"));
    const cluster = new Kubernetes(`https://${LOOPBACK}:${await freePort()}`, dir);
    const signingKey = join(dir, "accounts.key");
    const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
    writeFileSync(signingKey, privateKey.export({ type: "pkcs1", format: "pem" }));
    await cluster.startApiServer(processes, signingKey, options);
    await cluster.startControllers(processes, signingKey, options);
    return cluster;
  }

  get caData(): string {
    return readFileSync(this.caFile, "base64");
  }

  /** Calls the API as the administrator, or with the given token. */
  request<T>(method: string, path: string, body?: unknown, token?: string): Promise<Reply<T>> {
    this.api ??= new JsonApi(this.server, { tls: { ca: readFileSync(this.caFile) } });
    const headers = {
      authorization: `Bearer ${token ?? this.adminToken}`,
      ...(method === "PATCH" && { "content-type": "application/merge-patch+json" }),
    };
    return this.api.request(method, path, { body, headers });
  }

  /** The object at a path, which must exist. */
  async get<T>(path: string): Promise<T> {
    const { status, body } = await this.request<T>("GET", path);
    if (status !== 200) throw new Error(`${path} answered ${status}`);
    return body;
  }

  /** 200 while the token signs in, 401 once it does not. */
  async signIn(token: string): Promise<number> {
    return (await this.request("GET", "/api", undefined, token)).status;
  }

  /** Makes this a dead cluster, which refuses connections. */
  async stop(): Promise<void> {
    await Promise.all(this.running.map((server) => server.stop()));
  }

  private async startApiServer(
    processes: Processes,
    key: string,
    { etcd, flags: extra = [] }: KubernetesOptions,
  ): Promise<void> {
    const tokens = join(this.dir, "tokens.csv");
    writeFileSync(tokens, `${this.adminToken},admin,admin,system:masters\n`);
    const apiServer = await processes.start({
      command: [
        "kube-apiserver",
        ...flags({
          "etcd-servers": etcd ?? (await startEtcd(processes)),
          "etcd-prefix": `/${basename(this.dir)}`,
          "bind-address": LOOPBACK,
          "advertise-address": LOOPBACK,
          "secure-port": new URL(this.server).port,
          "endpoint-reconciler-type": "none",
          "cert-dir": this.dir,
          "token-auth-file": tokens,
          "authorization-mode": "RBAC",
          "service-account-issuer": this.server,
          "service-account-key-file": key,
          "service-account-signing-key-file": key,
          "service-cluster-ip-range": "127.1.0.0/16",
        }),
        ...extra,
      ],
      ready: async () => {
        // The API server writes its own certificate, and then its CA's.
        const chain = readFileSync(join(this.dir, "apiserver.crt"), "utf8").split(/(?=-----BEGIN)/);
        writeFileSync(this.caFile, chain.at(-1) ?? "");
        this.api = undefined;
        return (await this.request("GET", "/readyz")).status === 200;
      },
    });
    this.running.push(apiServer);
    const cluster = { server: this.server, "certificate-authority-data": this.caData };
    writeFileSync(this.kubeconfig, kubeconfigFor(cluster, { token: this.adminToken }));
  }

  private async startControllers(
    processes: Processes,
    key: string,
    { controllers = ["*"] }: KubernetesOptions,
  ): Promise<void> {
    const manager = await processes.start({
      command: [
        "kube-controller-manager",
        ...flags({
          kubeconfig: this.kubeconfig,
          "service-account-private-key-file": key,
          "root-ca-file": this.caFile,
          controllers: controllers.join(),
          "leader-elect": false,
          "secure-port": 0,
          "flex-volume-plugin-dir": join(this.dir, "volumes"),
          "kube-api-qps": 200,
          "kube-api-burst": 400,
        }),
      ],
      ready: async () => {
        const edit = "/apis/rbac.authorization.k8s.io/v1/clusterroles/edit";
        const { body } = await this.request<{ rules?: { resources: string[] }[] }>("GET", edit);
        return body.rules?.some(({ resources }) => resources.includes("pods/log"));
      },
    });
    this.running.push(manager);
  }
}
