import { createHash } from "node:crypto";
import { redact } from "../redact";
import { JsonApi, Unreachable } from "./json-api";
import type { Headers, RequestOptions } from "./json-api";
import { ovhSettings } from "./ovh-settings";
import type { OvhSettings } from "./ovh-settings";

/** OVH's API, with the credentials that its Terraform provider would use. */
export class Ovh {
  private readonly settings: OvhSettings;
  private readonly api: JsonApi;

  constructor(
    endpoint: string | undefined,
    private readonly env: NodeJS.ProcessEnv,
  ) {
    this.settings = ovhSettings(endpoint, env);
    this.api = new JsonApi(this.settings.url, { env });
  }

  /** The text of the administrator's kubeconfig. This POST only reads. */
  async kubeconfig(serviceName: string, kubeId: string): Promise<string> {
    const [project, kube] = [serviceName, kubeId].map(encodeURIComponent);
    const path = `/cloud/project/${project}/kube/${kube}/kubeconfig`;
    const headers = await this.authorize("POST", path);
    return (await this.call<{ content: string }>(this.api, "POST", path, { headers })).content;
  }

  private async authorize(method: string, path: string): Promise<Headers> {
    const { application_key, client_id, access_token } = this.settings.keys;
    const given = [application_key, client_id, access_token].filter(Boolean).length;
    if (given !== 1) {
      throw new Error(
        `OVH needs one kind of credentials, and has ${given}; set OVH_APPLICATION_KEY, OVH_CLIENT_ID or OVH_ACCESS_TOKEN, or fill in ~/.ovh.conf`,
      );
    }
    if (application_key) return this.sign(method, path);
    return { authorization: `Bearer ${access_token || (await this.signIn())}` };
  }

  private async sign(method: string, path: string): Promise<Headers> {
    const { application_key, application_secret, consumer_key } = this.settings.keys;
    // By OVH's clock, as it refuses a signature that is a little early or late.
    const time = String(await this.call<number>(this.api, "GET", "/auth/time"));
    const signed = [application_secret, consumer_key, method, this.api.url + path, "", time];
    return {
      "x-ovh-application": application_key,
      "x-ovh-consumer": consumer_key,
      "x-ovh-timestamp": time,
      "x-ovh-signature": `$1$${createHash("sha1").update(signed.join("+")).digest("hex")}`,
    };
  }

  private async signIn(): Promise<string> {
    const { url, tokenUrl, keys } = this.settings;
    if (!tokenUrl) throw new Error(`${url} takes no OAuth2 client; use ovh-eu, ovh-ca or ovh-us`);
    const { client_id, client_secret } = keys;
    const form = { grant_type: "client_credentials", scope: "all", client_id, client_secret };
    const api = new JsonApi(tokenUrl, { env: this.env });
    const options = { body: new URLSearchParams(form) };
    return (await this.call<{ access_token: string }>(api, "POST", "", options)).access_token;
  }

  private async call<T>(
    api: JsonApi,
    method: string,
    path: string,
    options?: RequestOptions,
  ): Promise<T> {
    const { status, body } = await api.request<T>(method, path, options);
    if (status === 200) return body;
    const { error = "no reason given", message = error } = body as Record<string, string>;
    const failure = `OVH answered ${status} for ${api.url}${path} (${message}); check the credentials and their rights`;
    throw new (status === 404 ? Unreachable : Error)(
      redact(failure, this.env, Object.values(this.settings.keys)),
    );
  }
}
