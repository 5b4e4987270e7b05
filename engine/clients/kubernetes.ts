import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { once } from "../once";
import { redact } from "../redact";
import { TokenHolder } from "./cluster";
import type { HeldToken, Route } from "./cluster";
import type { ClusterAccess } from "./cluster-access";
import { JsonApi, Unreachable } from "./json-api";
import type { Reply, RequestOptions } from "./json-api";
import { contextOf, routeOf } from "./kubernetes/context";
import { credentialOf, impersonationOf } from "./kubernetes/credential";
import { locate } from "./kubernetes/locate";
import type { Shared } from "./kubernetes/locate";
import { Renewed } from "./renewed";
import type { Expiring } from "./renewed";

const PAGE_SIZE = 500;
const RETRIES = 3;
/** Each needs a connection, whose handshake costs both sides more than a small listing does. */
const LISTINGS_AT_ONCE = 2;
const JSON_TYPE = "application/json";
const METADATA_TYPE = `${JSON_TYPE};as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,${JSON_TYPE}`;

const REMEDIES: Record<number, string> = {
  401: "sign in again, or check the kubeconfig",
  403: "use credentials that may read it",
};

export interface ListOptions {
  /** Leaves out all but `metadata`, so that no Secret's data is fetched. */
  readonly metadataOnly?: boolean;
  readonly labelSelector?: string;
  readonly fieldSelector?: string;
}

interface Page<T> {
  readonly items?: T[] | null;
  readonly metadata?: { continue?: string };
}

interface Session extends Expiring {
  readonly api: JsonApi;
  readonly authorization?: string;
}

/** A cluster as its administrator sees it, reached the way Terraform's provider reaches it. */
export class Kubernetes {
  private readonly context = once(() => locate(this.access, this.env, this.shared));
  private readonly session = new Renewed(() => this.signIn());
  private readonly route = once(() => this.ownRoute());
  private readonly holders = new Map<string, JsonApi>();
  private readonly listings = pLimit(LISTINGS_AT_ONCE);
  private unreachable?: Unreachable;
  private lookup?: ReturnType<typeof locate>;

  constructor(
    private readonly access: ClusterAccess,
    private readonly env: NodeJS.ProcessEnv,
    private readonly shared: Shared = {},
  ) {}

  /** The object at a path, or nothing if there is none. */
  async get<T>(path: string): Promise<T | undefined> {
    const { status, body } = await this.call<T>(
      "GET",
      path,
      { headers: { accept: JSON_TYPE } },
      [404],
    );
    return status === 404 ? undefined : body;
  }

  /** After one failed connection the listings that wait fail at once, or each would have its own timeout. */
  list<T>(path: string, options: ListOptions = {}): Promise<T[]> {
    return this.listings(async () => {
      if (this.unreachable) throw this.unreachable;
      return this.pages<T>(path, options).catch((error: unknown) => {
        throw error instanceof Unreachable ? (this.unreachable ??= error) : error;
      });
    });
  }

  /** Deletes the object with this uid. Another of the same name stays, and none is no failure. */
  async delete(path: string, uid: string): Promise<"deleted" | "absent"> {
    const { status } = await this.call(
      "DELETE",
      path,
      { body: { preconditions: { uid } } },
      [202, 404, 409],
    );
    return status < 300 ? "deleted" : "absent";
  }

  /** The address and CA that a cloud gives for the cluster. Nothing if it is not that cloud's. */
  async foundAt(cloud: "eks" | "ovh"): Promise<Route | undefined> {
    const { access, env, shared } = this;
    if (access.kind === cloud) return routeOf(await this.context());
    if (access.kind !== "kubeconfig" || access.cloud?.kind !== cloud) return undefined;
    return routeOf(await (this.lookup ??= locate(access.cloud, env, shared)));
  }

  /** Needs neither the administrator's credentials nor a call to the cloud. */
  asHolder(entry: HeldToken): TokenHolder {
    return new TokenHolder(entry, this.route(), this.env, this.holders);
  }

  private async pages<T>(path: string, options: ListOptions): Promise<T[]> {
    const { metadataOnly, labelSelector = "", fieldSelector = "" } = options;
    const accept = metadataOnly ? METADATA_TYPE : JSON_TYPE;
    let [items, next, restarts] = [[] as T[], "", 0];
    for (;;) {
      const query = { limit: String(PAGE_SIZE), continue: next, labelSelector, fieldSelector };
      const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
      const url = `${path}${path.includes("?") ? "&" : "?"}${search}`;
      // A 410 means that the snapshot behind the pages has expired.
      const { status, body } = await this.call<Page<T>>(
        "GET",
        url,
        { headers: { accept } },
        restarts < RETRIES ? [410] : [],
      );
      if (status === 410) {
        [items, next, restarts] = [[], "", restarts + 1];
        continue;
      }
      if (body.items === undefined) throw new Error(`${path} is not a list`);
      items = items.concat(body.items ?? []);
      next = body.metadata?.continue ?? "";
      if (!next) return items;
    }
  }

  private ownRoute(): Route | undefined {
    const { access, env, shared } = this;
    if (access.kind === "kubeconfig") return access.route;
    if (access.kind !== "provider") return undefined;
    try {
      return routeOf(contextOf(access, env, shared.kubeconfigs));
    } catch {
      // Without the administrator's kubeconfig, the holder still has the entry's own way in.
      return undefined;
    }
  }

  private async signIn(): Promise<Session> {
    const context = await this.context();
    const { server, caData = "", tlsServerName, insecure, proxyUrl } = routeOf(context);
    const { authorization, cert, key, expiration } = await credentialOf(context, this.env);
    const ca = Buffer.from(caData, "base64").toString();
    const tls = { ca, cert, key, servername: tlsServerName, rejectUnauthorized: !insecure };
    const headers = { ...impersonationOf(context.user), ...(authorization && { authorization }) };
    const api = new JsonApi(server, { tls, headers, proxyUrl, env: this.env });
    return { api, authorization, expiration };
  }

  /** Throws unless the answer is an object, or has an `expected` status. */
  private async call<T>(
    method: string,
    url: string,
    options: RequestOptions,
    expected: number[],
  ): Promise<Reply<T>> {
    for (let attempt = 0, renewed = false; ; attempt++) {
      const session = await this.session.get();
      const reply = await session.api.request<T>(method, url, options);
      const { status, body } = reply;
      if (expected.includes(status) || (status === 200 && Object.keys(body ?? {}).length))
        return reply;
      if (status === 401 && !renewed) {
        this.session.drop(session);
        renewed = true;
      } else if (status === 429 && attempt < RETRIES) await sleep(1000);
      else throw this.failure(session, url, reply);
    }
  }

  private failure({ api, authorization }: Session, url: string, reply: Reply<unknown>): Error {
    const { message = "not an answer from Kubernetes" } = (reply.body ?? {}) as Partial<Error>;
    const remedy = REMEDIES[reply.status] ?? "check the cluster and its address";
    const text = `${api.url} answered ${reply.status} for ${url.split("?")[0]} (${message}); ${remedy}`;
    return new Error(redact(text, this.env, authorization?.split(" ")));
  }
}
