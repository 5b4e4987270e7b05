import { AcmCertificate } from "@cdktf/provider-aws/lib/acm-certificate";
import { AcmCertificateValidation } from "@cdktf/provider-aws/lib/acm-certificate-validation";
import type { TerraformResource } from "cdktf";
import { Construct } from "constructs";
import type { z } from "zod";
import { durationSeconds } from "../core/duration";
import { addressOf, expr, literals } from "../core/expression";
import type { Expression } from "../core/expression";
import { unique } from "../core/names";
import { share } from "../core/share";
import { parseProps } from "../core/validation";
import { Pin } from "../guards/pin";
import { VersionFloor } from "../guards/version-floor";
import { declare, ifPlain, instanceOf, referenceTo } from "../rotation/declare";
import { RotationAnchor } from "../rotation/rotation-anchor";
import { baseName, cleanName, zoneOf } from "./domain-names";
import { EXPORTABLE } from "./facts";
import type { ZoneFacts } from "./facts";
import type { DnsValidatedCertificateProps } from "./props";
import { byCleanName, certificateSchema, namesOf } from "./schema";
import { ValidationRecords } from "./validation-records";

/** The key in `arns` when no regions are given. */
export const DEFAULT_REGION = "default";

/** A record that ACM needs. Its fields are known once the certificate is requested. */
export interface ExternalRecord {
  readonly name: string;
  readonly type: "CNAME";
  readonly value: string;
}

/** An ACM certificate with its Route 53 validation records. */
export class DnsValidatedCertificate extends Construct {
  /** The ARN in the first region. It is known once the certificate is issued, unless `wait` is off. */
  readonly arn: string;

  /** The same for each region, or under `default`. */
  readonly arns: Record<string, string>;

  /** The records to create in external zones, by domain name. */
  readonly externalRecords: Record<string, ExternalRecord> = {};

  /** Holds the version. */
  readonly anchor: RotationAnchor;

  /** The addresses of the records that the stack owns for this certificate. */
  readonly recordAddresses: string[] = [];

  private readonly settings: z.output<typeof certificateSchema>;
  private readonly names: string[];
  private readonly issuer: TerraformResource[] = [];
  private readonly instances: string[] = [];
  private readonly borrowed: string[] = [];
  private readonly requested: Map<string, Expression>;
  private readonly tags?: Record<string, string>;

  constructor(
    scope: Construct,
    id: string,
    private readonly props: DnsValidatedCertificateProps,
  ) {
    super(scope, id);
    const { provider, dependsOn, ...rest } = props;
    this.settings = parseProps(this, certificateSchema, rest);
    this.names = namesOf(this.settings);
    this.tags = literals(this.settings.tags);
    this.anchor = new RotationAnchor(this, "Anchor", { version: this.settings.version });

    const regions = unique(this.settings.regions ?? [DEFAULT_REGION]);
    const requested = new Map(regions.toSorted().map((region) => [region, this.request(region)]));
    this.requested = requested;
    // Every region asks for the same records.
    this.addRecords([...requested.values()][0]);
    this.arns = Object.fromEntries(
      [...requested].map(([region, certificate]) => [region, this.issue(region, certificate)]),
    );
    this.arn = this.arns[regions[0] ?? DEFAULT_REGION] ?? "";
    const pin = new Pin(this, "Account", {
      pin: "account",
      id: ValidationRecords.of(this).accountOf(provider),
      provider: referenceTo(provider),
      remedy:
        "Put the account back, add the certificate under a new name for the new one, and then remove the old",
    });
    this.issuer.push(
      pin,
      ...VersionFloor.add(this, { key: "version", version: this.settings.version }),
    );

    declare(this, () => ({
      kind: "acm",
      version: this.settings.version,
      anchor: addressOf(this.anchor),
      instances: this.instances,
      resources: {
        issuer: [this.anchor, ...this.issuer].map(addressOf),
        // A record's value is unknown while its certificate is replaced, and comes out the same.
        carriers: Object.fromEntries(this.recordAddresses.map((address) => [address, []])),
      },
      facts: {
        domain: cleanName(this.settings.domain),
        names: this.names,
        keyAlgorithm: this.settings.keyAlgorithm,
        exportable: this.settings.export,
        tags: this.hasOwnTags() ? ifPlain(this.settings.tags ?? {}) : undefined,
        regions: this.settings.regions,
        zones: this.zoneFacts(),
        borrowed: this.borrowed,
        provider: referenceTo(provider),
      },
    }));
  }

  /**
   * Gives a resource an instance for each region's ARN, which is destroyed before anything else
   * of the certificate changes, and is part of a rotation.
   * @internal
   */
  guardWith(resource: TerraformResource): void {
    const arns = [...this.requested].map(([region, each]) => [region, expr`${each}.arn`] as const);
    resource.addOverride("for_each", expr`${Object.fromEntries(arns)}`);
    resource.dependsOn = [...this.issuer.map(addressOf), ...this.recordAddresses];
    this.issuer.push(resource);
  }

  /** An aspect may have put other tags on the resources. */
  private hasOwnTags(): boolean {
    return this.issuer.every(
      (each) => !(each instanceof AcmCertificate) || each.tagsInput === this.tags,
    );
  }

  private zoneFacts(): Record<string, ZoneFacts> {
    const zones = [...byCleanName(this.settings.zones)].map(
      ([name, { id, external, provider }]) => {
        const facts = {
          id: ifPlain(id),
          external,
          provider: referenceTo(provider ?? this.props.provider),
        };
        return [name, facts] as const;
      },
    );
    return Object.fromEntries(zones);
  }

  private request(region: string): Expression {
    const { settings, props } = this;
    const certificate = new AcmCertificate(this, `Certificate-${region}`, {
      provider: props.provider,
      dependsOn: props.dependsOn,
      region: settings.regions && region,
      domainName: cleanName(settings.domain),
      // Never empty: the provider would take that for "keep the names it has".
      subjectAlternativeNames: this.names,
      validationMethod: "DNS",
      keyAlgorithm: settings.keyAlgorithm,
      options: settings.export ? { export: "ENABLED" } : undefined,
      tags: this.tags,
      lifecycle: { createBeforeDestroy: true },
    });
    // The version is part of the address: with create_before_destroy, a failed apply loses a trigger.
    // So is export, which the provider plans as an update that AWS refuses.
    const key = `${this.anchor.suffix}${settings.export ? EXPORTABLE : ""}`;
    certificate.addOverride("for_each", expr`toset([${key}])`);
    this.anchor.guard(certificate);
    this.issuer.push(certificate);
    this.instances.push(...instanceOf(certificate, key));
    return expr`${certificate}[${key}]`;
  }

  private addRecords(certificate: Expression | undefined): void {
    const { createRecords, existingRecords, ttl } = this.settings;
    const records = ValidationRecords.of(this);
    const zones = byCleanName(this.settings.zones);
    const existing = existingRecords.map((name) => baseName(cleanName(name)));

    for (const name of unique(this.names.map(baseName))) {
      const option = expr`[for o in ${certificate}.domain_validation_options : o if trimprefix(o.domain_name, "*.") == ${name}][0]`;
      const [zoneName = "", zone] = zoneOf(name, zones) ?? [];
      if (zone && !zone.external && createRecords && !existing.includes(name)) {
        const { provider } = this.props;
        this.recordAddresses.push(records.claim({ name, zoneName, zone, ttl, provider, option }));
        continue;
      }
      records.borrow(name);
      this.borrowed.push(name);
      if (!zone?.external) continue;
      this.externalRecords[name] = {
        name: share(this, `Name-${name}`, expr`${option}.resource_record_name`),
        type: "CNAME",
        value: share(this, `Value-${name}`, expr`${option}.resource_record_value`),
      };
    }
  }

  private issue(region: string, certificate: Expression): string {
    const { wait = true, validationTimeout, regions } = this.settings;
    if (!wait) return share(this, `Arn-${region}`, expr`${certificate}.arn`);
    const validation = new AcmCertificateValidation(this, `Issued-${region}`, {
      provider: this.props.provider,
      region: regions && region,
      certificateArn: expr`${certificate}.arn`.toString(),
      timeouts: { create: `${durationSeconds(validationTimeout)}s` },
    });
    validation.dependsOn = this.recordAddresses;
    this.issuer.push(validation);
    return validation.certificateArn;
  }
}
