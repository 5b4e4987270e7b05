import type { CertificateDetail } from "@aws-sdk/client-acm";
import { regionOf } from "../../lib/aws/shapes";
import { authPlugin, givenFlags } from "../../stacks/auth-plugin";
import type { AwsIdentity } from "../../stacks/config/aws-identity";
import type { EksSettings } from "../../stacks/config/cluster-schema";
import { redact } from "../redact";
import {
  ACMClient,
  DeleteCertificateCommand,
  DescribeCertificateCommand,
  DescribeClusterCommand,
  EKSClient,
  Route53Client,
} from "./aws-sdk";
import { runPlugin } from "./plugin";
import { agentFor, proxyFor } from "./proxy";
import { Renewed } from "./renewed";
import type { Expiring } from "./renewed";
import { listCnames } from "./route53";
import type { HostedZone } from "./route53";

export type { HostedZone };

export interface EksCluster {
  readonly endpoint?: string;
  readonly certificateAuthority?: { data?: string };
}

interface Credentials extends Expiring {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string;
}

type Printed = Partial<
  Record<"AccessKeyId" | "SecretAccessKey" | "SessionToken" | "Expiration", string>
>;

/** By the name that each has in `AWS_ENDPOINT_URL_<service>`. */
type Service = "ACM" | "EKS" | "ROUTE_53";

/** From keyturn-auth, in a process of its own, since the SDK's providers read only `process.env`. */
async function credentialsFor(flags: string[], env: NodeJS.ProcessEnv): Promise<Credentials> {
  const { command, args } = authPlugin(["aws-credentials", ...flags]);
  const plugin = { name: "signing in to AWS", command, args };
  const printed = await runPlugin<Printed>(plugin, env);
  const { AccessKeyId = "", SecretAccessKey = "", SessionToken, Expiration } = printed ?? {};
  return {
    accessKeyId: AccessKeyId,
    secretAccessKey: SecretAccessKey,
    sessionToken: SessionToken,
    expiration: Expiration ? new Date(Expiration) : undefined,
  };
}

function flagsOf({ roleArn, profile, accountId }: AwsIdentity, region: string): string[] {
  const role = { "role-arn": roleArn, "session-name": roleArn && "keyturn" };
  return givenFlags({ region, profile, "account-id": accountId, ...role });
}

function unlessGone(error: Error): undefined {
  if (error.name !== "ResourceNotFoundException") throw error;
}

/** The few calls that keyturn makes to AWS itself. */
export class Aws {
  private readonly sessions = new Map<string, Renewed<Credentials>>();
  private readonly listings = new Map<string, Promise<Map<string, string>>>();

  constructor(private readonly env: NodeJS.ProcessEnv) {}

  /** Resolves to nothing if the certificate is gone. */
  async describeCertificate(
    identity: AwsIdentity,
    arn: string,
  ): Promise<CertificateDetail | undefined> {
    const found = await this.call("ACM", identity, regionOf(arn), (config) =>
      new ACMClient(config)
        .send(new DescribeCertificateCommand({ CertificateArn: arn }))
        .catch(unlessGone),
    );
    return found?.Certificate;
  }

  /** The ARNs of the load balancers, distributions and so on that use it. */
  async usersOfCertificate(identity: AwsIdentity, arn: string): Promise<string[]> {
    // To another account's credentials it would look gone, and so unused.
    const owner = { ...identity, accountId: arn.split(":")[4] };
    return (await this.describeCertificate(owner, arn))?.InUseBy ?? [];
  }

  async deleteCertificate(identity: AwsIdentity, arn: string): Promise<void> {
    await this.call("ACM", identity, regionOf(arn), (config) =>
      new ACMClient(config)
        .send(new DeleteCertificateCommand({ CertificateArn: arn }))
        .catch(unlessGone),
    );
  }

  async describeCluster(eks: EksSettings): Promise<EksCluster | undefined> {
    const found = await this.call("EKS", eks, eks.region, (config) =>
      new EKSClient(config).send(new DescribeClusterCommand({ name: eks.name })).catch(unlessGone),
    );
    return found?.cluster;
  }

  /** Every CNAME of a public zone, by name. Both sides end in a dot. */
  cnamesIn(zone: HostedZone, region: string): Promise<Map<string, string>> {
    const key = JSON.stringify([zone.name, zone.id, flagsOf(zone, "")]);
    const listing =
      this.listings.get(key) ??
      this.call("ROUTE_53", zone, region, (config) => listCnames(new Route53Client(config), zone));
    this.listings.set(key, listing);
    return listing;
  }

  private async call<T>(
    service: Service,
    identity: AwsIdentity,
    region: string,
    work: (config: object) => Promise<T>,
  ): Promise<T> {
    const flags = flagsOf(identity, region);
    const key = JSON.stringify(flags);
    const session = this.sessions.get(key) ?? new Renewed(() => credentialsFor(flags, this.env));
    this.sessions.set(key, session);
    try {
      // The plugin starts first, and works while the SDK loads.
      const signingIn = session.get();
      const credentials = (): Promise<Credentials> => session.get();
      const start = async (): Promise<T> => work({ ...this.config(service, region), credentials });
      return (await Promise.all([signingIn, start()]))[1];
    } catch (error) {
      const { name, message, code = name } = error as NodeJS.ErrnoException;
      throw Object.assign(new Error(redact(message || code, this.env)), { name });
    }
  }

  private config(service: Service, region: string): object {
    const { env } = this;
    const endpoint = env[`AWS_ENDPOINT_URL_${service}`] || env.AWS_ENDPOINT_URL || undefined;
    const host = service === "ROUTE_53" ? "route53" : `${service.toLowerCase()}.${region}`;
    const url = new URL(endpoint ?? `https://${host}.amazonaws.com`);
    const proxy = proxyFor(url, env);
    const agent = proxy && agentFor(url, proxy);
    const requestHandler = {
      connectionTimeout: 3000,
      requestTimeout: 5000,
      throwOnRequestTimeout: true,
      ...(agent && { httpAgent: agent, httpsAgent: agent }),
    };
    // Route 53 allows five calls a second.
    return { region, endpoint, requestHandler, maxAttempts: 6 };
  }
}
