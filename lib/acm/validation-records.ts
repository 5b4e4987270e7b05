import { DataAwsCallerIdentity } from "@cdktf/provider-aws/lib/data-aws-caller-identity";
import { DataAwsRoute53Zone } from "@cdktf/provider-aws/lib/data-aws-route53-zone";
import { Route53Record } from "@cdktf/provider-aws/lib/route53-record";
import { TerraformElement, TerraformStack } from "cdktf";
import type { TerraformProvider } from "cdktf";
import type { Construct } from "constructs";
import { addressOf, expr, isToken } from "../core/expression";
import type { Expression } from "../core/expression";
import { letGo } from "../core/top-level-block";
import type { ValidationZone } from "./props";

const ID = "dns_validation";

/** A certificate's need for the record of one name. */
export interface RecordClaim {
  /** Without a wildcard. */
  readonly name: string;
  readonly zoneName: string;
  readonly zone: ValidationZone;
  readonly ttl: number;
  /** The certificate's provider. */
  readonly provider?: TerraformProvider;
  /** What ACM asks for: the certificate's validation option for the name. */
  readonly option: Expression;
}

interface SharedRecord {
  readonly resource: Route53Record;
  readonly first: RecordClaim;
  readonly claims: { account: Expression; option: Expression }[];
}

/** Domain names have no underscore, so no two share an id. */
function logicalId(name: string): string {
  return `${ID}_${name.replaceAll(".", "_")}`;
}

/**
 * The one owner of a stack's validation records. A record's address depends on its name alone, so it
 * is untouched by whichever certificates come and go, until the last that needs it has gone.
 */
export class ValidationRecords extends TerraformElement {
  private readonly records = new Map<string, SharedRecord>();
  private readonly borrowed = new Set<string>();

  static of(scope: Construct): ValidationRecords {
    const stack = TerraformStack.of(scope);
    return (stack.node.tryFindChild(ID) as ValidationRecords) ?? new ValidationRecords(stack, ID);
  }

  /** Makes sure that the stack has the record, and returns its address. */
  claim(claim: RecordClaim): string {
    const record = this.records.get(claim.name) ?? this.addRecord(claim);
    const ids = [record.first.zone.id, claim.zone.id];
    const differentIds = ids.every((id) => id && !isToken(id)) && ids[0] !== ids[1];
    if (record.first.zoneName !== claim.zoneName || differentIds) {
      throw new Error(
        `two certificates put ${claim.name} in different zones; give both the zone that serves it`,
      );
    }
    record.resource.ttl = Math.min(record.resource.ttlInput ?? claim.ttl, claim.ttl);
    record.claims.push({ account: this.accountOf(claim.provider), option: claim.option });
    return addressOf(record.resource);
  }

  /** Notes that the record is needed but is someone else's: if it was ours, it is let go, not deleted. */
  borrow(name: string): void {
    this.borrowed.add(name);
  }

  override toTerraform(): object {
    const removed = [...this.borrowed]
      .filter((name) => !this.records.has(name))
      .map((name) => letGo(`${Route53Record.tfResourceType}.${logicalId(name)}`));
    return removed.length > 0 ? { removed } : {};
  }

  private addRecord(first: RecordClaim): SharedRecord {
    const provider = first.zone.provider ?? first.provider;
    const zone = this.zoneFor(first, provider);
    const resource = new Route53Record(this, first.name, {
      provider,
      zoneId: first.zone.id ?? expr`${zone}.zone_id`.toString(),
      name: "${each.value[0].resource_record_name}",
      type: "CNAME",
      records: ["${each.value[0].resource_record_value}"],
      // The name is unknown while a certificate is replaced, which would replace the record: written
      // anew and then deleted. It cannot really change, since it follows from account and domain.
      lifecycle: { ignoreChanges: ["name"] },
    });
    resource.overrideLogicalId(logicalId(first.name));
    resource.dependsOn = [addressOf(zone)];

    // One instance for each account, which only the plan knows: two roles may lead to the same one.
    const claims: SharedRecord["claims"] = [];
    resource.addOverride("for_each", expr`{for c in ${claims} : c.account => c.option...}`);
    const record = { resource, first, claims };
    this.records.set(first.name, record);
    return record;
  }

  /** The id of the AWS account that a provider leads to. */
  accountOf(provider?: TerraformProvider): Expression {
    const id = `account ${provider?.alias ?? ""}`;
    const identity =
      this.node.tryFindChild(id) ?? new DataAwsCallerIdentity(this, id, { provider });
    return expr`${identity}.account_id`;
  }

  /** Also for a given id: in the wrong zone, the provider would write a useless record and succeed. */
  private zoneFor(claim: RecordClaim, provider?: TerraformProvider): DataAwsRoute53Zone {
    const { zoneName, zone } = claim;
    const id = `zone ${zoneName} ${provider?.alias ?? ""}`;
    const postcondition = {
      condition: expr`self.name == ${zoneName} && self.private_zone != true`.toString(),
      errorMessage: `The hosted zone \${self.zone_id} is not the public zone ${zoneName}. Correct its id.`,
    };
    return (
      (this.node.tryFindChild(id) as DataAwsRoute53Zone) ??
      new DataAwsRoute53Zone(this, id, {
        provider,
        ...(zone.id ? { zoneId: zone.id } : { name: zoneName, privateZone: false }),
        lifecycle: { postcondition: [postcondition] },
      })
    );
  }
}
