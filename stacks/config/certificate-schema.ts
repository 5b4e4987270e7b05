import { z } from "zod";
import { certificateKeys, zoneKeys, zonesOf } from "../../lib/acm/schema";
import { crossChecked, named } from "../../lib/core/rules";
import { awsIdentityKeys, checkAwsIdentity } from "./aws-identity";
import { entryName } from "./shapes";

export const zones = zonesOf(
  crossChecked(z.strictObject({ ...zoneKeys, ...awsIdentityKeys }), checkAwsIdentity),
);

export const certificates = named(
  entryName,
  crossChecked(z.strictObject({ ...certificateKeys, ...awsIdentityKeys }), checkAwsIdentity),
);
