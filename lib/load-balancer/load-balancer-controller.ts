import { DataHelmTemplate } from "@cdktf/provider-helm/lib/data-helm-template";
import { Release } from "@cdktf/provider-helm/lib/release";
import { TerraformAsset } from "cdktf";
import { Construct } from "constructs";
import type { z } from "zod";
import { durationSeconds } from "../core/duration";
import { addressOf, expr, literals, toJson } from "../core/expression";
import { parseProps } from "../core/validation";
import { ServiceAccountRole } from "../iam/service-account-role";
import { KeptObjects } from "../kubernetes/kept-objects";
import { nameRotatables, referenceTo } from "../rotation/declare";
import { certificateOptionsOf } from "../tls/schema";
import { WebhookCertificate } from "../tls/webhook-certificate";
import { CHART_NAME, resolveChart } from "./chart";
import { controllerPolicy } from "./policy";
import type { PolicyScope } from "./policy";
import type { LoadBalancerControllerProps } from "./props";
import { loadBalancerControllerSchema } from "./schema";
import { chartObjectNames, defaultValues } from "./values";

interface Place extends PolicyScope {
  readonly region: string;
  readonly vpcId: string;
}

interface ChartSource {
  readonly chart: string;
  readonly repository?: string;
  readonly version: string;
}

/** The AWS Load Balancer Controller: its IAM role, its webhook's certificate, and the Helm release. */
export class LoadBalancerController extends Construct {
  /** Depend on it to wait until the controller is ready. */
  readonly release: Release;

  /** The controller's IAM role. */
  readonly role: ServiceAccountRole;

  /** The certificate of the controller's webhooks. */
  readonly certificate: WebhookCertificate;

  private readonly settings: z.output<typeof loadBalancerControllerSchema>;
  private readonly accountName: string;

  constructor(
    scope: Construct,
    id: string,
    private readonly props: LoadBalancerControllerProps,
  ) {
    super(scope, id);
    const { providers, dependsOn = [], ...rest } = props;
    const settings = (this.settings = parseProps(this, loadBalancerControllerSchema, rest));
    const { namespace, values } = settings;
    const { name, localPath, version, repository } = resolveChart(settings);
    // A copy in the output, so that the state names no checkout's path, and an edit is an upgrade.
    const asset = localPath && new TerraformAsset(this, "Chart", { path: localPath });
    const source = literals({ chart: asset ? asset.path : settings.chart, repository, version });

    this.accountName = values.serviceAccount?.name ?? CHART_NAME;
    this.role = this.addRole();
    const place = this.placeOf(this.role);
    this.role.addPolicy("controller", controllerPolicy(place));
    const objects = chartObjectNames(name, values);
    this.certificate = new WebhookCertificate(this, "Certificate", {
      ...certificateOptionsOf(settings),
      service: { name: objects.service, namespace },
      clusterDomain: values.cluster?.dnsDomain,
      provider: providers?.tls,
    });

    const timeout = durationSeconds(settings.timeout);
    const crds = settings.upgradeCrds ? [this.addCrds(source)] : [];
    this.release = new Release(this, "Release", {
      provider: providers?.helm,
      dependsOn: [...this.role.dependables, ...crds, ...dependsOn],
      ...source,
      name: settings.releaseName,
      namespace,
      createNamespace: true,
      values: [defaultValues(values), values, this.ownValues(place)].map(toJson),
      // The provider echoes `values` in plans and in `metadata`; only these are masked.
      setSensitive: [
        { name: "webhookTLS.key", value: this.certificate.privateKeyPem, type: "string" },
      ],
      wait: settings.wait,
      timeout,
      timeouts: { create: `${timeout + 300}s`, update: `${timeout + 300}s` },
      // The provider forgets a release whenever the cluster is out of reach during a refresh.
      upgradeInstall: true,
      // Every revision holds the key that it was made with.
      maxHistory: 3,
    });

    nameRotatables(this, id);
    const clusterProvider = referenceTo(providers?.helm) ?? "helm";
    this.certificate.delivery = () => ({
      served: { ...objects, hooks: ["Mutating"], clusterProvider },
      // The third document of values is `ownValues`.
      carriers: { [addressOf(this.release)]: ["set_sensitive", "values.2"] },
    });
  }

  private placeOf({ cluster }: ServiceAccountRole): Place {
    const { clusterName, sharedVpc } = this.settings;
    const fromArn = (field: number): string =>
      expr`split(":", ${cluster}.arn)[${field}]`.toString();
    const [partition, region] = [fromArn(1), fromArn(3)];
    const vpcId = this.settings.vpcId ?? expr`${cluster}.vpc_config[0].vpc_id`.toString();
    const vpcArn = `arn:${partition}:ec2:${region}:${sharedVpc ? "*" : fromArn(4)}:vpc/${vpcId}`;
    return { partition, region, clusterName, vpcId, vpcArn };
  }

  private addRole(): ServiceAccountRole {
    const { clusterName, region, roleNamePrefix, namespace, tags } = this.settings;
    const { identity, createOidcProvider, rolePath, permissionsBoundary } = this.settings;
    return new ServiceAccountRole(this, "Role", {
      ...{ clusterName, region, roleNamePrefix, namespace, tags },
      ...{ identity, createOidcProvider, rolePath, permissionsBoundary },
      serviceAccountName: this.accountName,
      provider: this.props.providers?.aws,
    });
  }

  /** The values that no user's can override. */
  private ownValues({ clusterName, region, vpcId }: Place): object {
    const { role, certificate } = this;
    const { adoptCaData, caVersion } = this.settings;
    const formerCa = adoptCaData && caVersion === 1 ? expr`base64decode(${adoptCaData})` : "";
    return {
      clusterName,
      region,
      vpcId,
      serviceAccount: { name: this.accountName, annotations: role.annotations },
      webhookTLS: {
        caCert: `${certificate.caBundlePem}${formerCa}`,
        cert: certificate.certificatePem,
      },
      // The chart has no checksum of its own, so nothing else would roll the pods.
      podAnnotations: {
        "keyturn.dev/certificate": certificate.fingerprint,
        "keyturn.dev/role": `${this.settings.identity} ${role.arn}`,
      },
    };
  }

  /** Helm installs a chart's CRDs once and never upgrades them, so they get a release of their own. */
  private addCrds(source: ChartSource): Release {
    const { releaseName, namespace } = this.settings;
    const provider = this.props.providers?.helm;
    // Only its CRDs are read. The stand-ins keep the chart from making a key that would enter the state.
    const webhookTLS = { caCert: "unused", cert: "unused", key: "unused" };
    const rendered = new DataHelmTemplate(this, "Crds", {
      provider,
      ...source,
      name: releaseName,
      values: [toJson({ clusterName: "unused", webhookTLS })],
    });
    return new KeptObjects(this, "KeptCrds", {
      provider,
      dependsOn: this.props.dependsOn,
      releaseName: `${releaseName}-crds`,
      releaseNamespace: namespace,
      createNamespace: true,
      description: `The CRDs of the chart ${source.version}`,
      manifests: expr`join("\\n---\\n", ${rendered}.crds)`.toString(),
      adopt: true,
      keep: true,
    }).release;
  }
}
