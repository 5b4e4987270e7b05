import { basename } from "node:path";
import { runPlugin } from "../plugin";
import { routeOf } from "./context";
import type { TlsOptions } from "../json-api";
import type { Expiring } from "../renewed";
import type { Context } from "./context";
import type { Exec } from "./kubeconfig-file";

export interface Credential extends Expiring, Pick<TlsOptions, "cert" | "key"> {
  readonly authorization?: string;
}

interface ExecCredential {
  readonly status?: Partial<
    Record<"token" | "clientCertificateData" | "clientKeyData" | "expirationTimestamp", string>
  >;
}

function clusterInfo(context: Context): object {
  const { extensions, "certificate-authority": caFile, ...cluster } = context.cluster;
  const own = extensions?.find(({ name }) => name === "client.authentication.k8s.io/exec");
  const { caData } = routeOf(context);
  return { ...cluster, "certificate-authority-data": caData, config: own?.extension };
}

/** The values of flags such as `--oidc-client-secret`, which a usage message may repeat. */
function secretsIn(args: string[]): string[] {
  return args.join("\n").match(/(?<=^-[\w-]*(secret|password|token)[=\n]).+/gim) ?? [];
}

/** Runs the plugin as client-go does under Terraform, where it has no terminal. */
export async function execCredential(
  exec: Exec,
  context: Context,
  env: NodeJS.ProcessEnv,
): Promise<Credential> {
  const { apiVersion, command, installHint } = exec;
  if (!command) throw new Error("the exec plugin has no command; add one");
  const own = (exec.env ?? []).map(({ name, value }) => [name, String(value)] as const);
  const cluster = exec.provideClusterInfo ? clusterInfo(context) : undefined;
  const info = { kind: "ExecCredential", apiVersion, spec: { interactive: false, cluster } };
  const name = `the credential plugin ${basename(command)}`;
  const args = exec.args?.map(String) ?? [];
  const secrets = [...own.map(([, value]) => value), ...secretsIn(args)];
  const printed = await runPlugin<ExecCredential>(
    { name, command, args, cwd: context.dir, secrets, installHint },
    { ...env, ...Object.fromEntries(own), KUBERNETES_EXEC_INFO: JSON.stringify(info) },
  );
  const { token, expirationTimestamp, clientCertificateData, clientKeyData } =
    printed?.status ?? {};
  if (!token && !(clientCertificateData && clientKeyData)) {
    throw new Error(`${name} gave no token, and no certificate with a key; sign in again`);
  }
  return {
    authorization: token && `Bearer ${token}`,
    cert: clientCertificateData,
    key: clientKeyData,
    expiration: expirationTimestamp ? new Date(expirationTimestamp) : undefined,
  };
}
