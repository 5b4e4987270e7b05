import { EXPORTABLE } from "../../../lib/acm/facts";
import { regionOf } from "../../../lib/aws/shapes";
import type { State } from "../../terraform/state";
import type { Recorded } from "../kind";

interface Attributes {
  readonly arn: string;
  readonly domain_name: string;
  readonly subject_alternative_names: string[];
  readonly key_algorithm?: string;
  readonly tags?: Record<string, string> | null;
}

/** What the addresses of one construct's regions have in common. */
const constructOf = (address: string): string =>
  address.replace(/_Certificate-[a-z0-9-]+_[0-9A-F]{8}$/, "");

/** One for each region. Each also names its siblings' regions, as those may have left the file. */
export function recordedCertificates(state: State): Recorded<"acm", undefined>[] {
  const all = state.instances<Attributes>("aws_acm_certificate");
  const regions = new Map<string, string[]>();
  for (const { address, attributes } of all) {
    const construct = constructOf(address);
    regions.set(construct, [...(regions.get(construct) ?? []), regionOf(attributes.arn)]);
  }
  return all.map(({ address, key, alias, attributes }) => ({
    name: attributes.domain_name,
    location: attributes.arn,
    resources: { issuer: [address] },
    facts: {
      domain: attributes.domain_name,
      names: attributes.subject_alternative_names.toSorted(),
      // ACM is asked for RSA_2048, and describes it as RSA-2048.
      keyAlgorithm: attributes.key_algorithm?.replace("-", "_"),
      exportable: String(key).endsWith(EXPORTABLE),
      tags: attributes.tags ?? {},
      regions: regions.get(constructOf(address)),
      provider: alias && `aws.${alias}`,
    },
    held: undefined,
  }));
}
