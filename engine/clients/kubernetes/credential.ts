import { readFileSync } from "node:fs";
import type { RequestOptions } from "node:https";
import { KubeConfig } from "#client-node";
import type { Headers } from "../json-api";
import { kubeconfigFor } from "../kubeconfig";
import type { Context } from "./context";
import { execCredential } from "./exec-plugin";
import type { Credential } from "./exec-plugin";
import type { User } from "./kubeconfig-file";

/** A refresh is left to kubectl: it can use up the refresh token, and keyturn never writes the file. */
function withoutRefresh(provider: User["auth-provider"]): User["auth-provider"] {
  if (!provider) return undefined;
  if (provider.name === "oidc") {
    return { name: "oidc", config: { "id-token": provider.config?.["id-token"] ?? "" } };
  }
  throw new Error(`the auth-provider "${provider.name}" is not supported; use an exec plugin`);
}

/** A token, a password, a client certificate or an OIDC token that the kubeconfig holds or names. */
async function storedCredential({ exec, tokenFile, ...user }: User): Promise<Credential> {
  const token = user.token || (tokenFile && readFileSync(tokenFile, "utf8").trim());
  const provider = withoutRefresh(user["auth-provider"]);
  const config = new KubeConfig();
  // The library insists on a server, but is asked only about the user.
  const unused = { server: "https://unused.invalid" };
  config.loadFromString(kubeconfigFor(unused, { ...user, token, "auth-provider": provider }));
  const options: RequestOptions & { headers: { Authorization?: string } } = { headers: {} };
  await config.applyToHTTPSOptions(options).catch((error: NodeJS.ErrnoException) => {
    // Only a file's error is safe to show. Any other is from parsing the OIDC token.
    if (error.syscall) throw error;
  });
  const { cert, key, auth, headers } = options;
  const basic = auth ? `Basic ${Buffer.from(auth).toString("base64")}` : undefined;
  const authorization = headers.Authorization ?? basic;
  if (provider && !authorization) {
    throw new Error("the kubeconfig's OIDC token has expired; run any kubectl command to renew it");
  }
  return { authorization, cert, key };
}

/** As in client-go, a stored credential goes before a plugin, and none is sent without TLS. */
export async function credentialOf(context: Context, env: NodeJS.ProcessEnv): Promise<Credential> {
  const { cluster, user } = context;
  if (!/^https:/i.test(String(cluster.server))) return {};
  const stored = await storedCredential(user);
  if (stored.authorization || stored.cert || !user.exec) return stored;
  return execCredential(user.exec, context, env);
}

export function impersonationOf(user: User): Headers {
  const extras = Object.entries(user["as-user-extra"] ?? {}).map(
    ([key, values]) => [`impersonate-extra-${encodeURIComponent(key)}`, values] as const,
  );
  return {
    ...(user.as && { "impersonate-user": user.as }),
    ...(user["as-uid"] && { "impersonate-uid": user["as-uid"] }),
    ...(user["as-groups"] && { "impersonate-group": user["as-groups"] }),
    ...Object.fromEntries(extras),
  };
}
