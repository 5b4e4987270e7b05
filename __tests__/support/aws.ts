import { ACM } from "@aws-sdk/client-acm";
import { Route53 } from "@aws-sdk/client-route-53";
import { fromTemporaryCredentials } from "@aws-sdk/credential-providers";
import { FAKE_AWS_KEYS } from "../../sandbox/environment";

process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = "true";

/** Settings for an SDK client that talks to moto, as the default account or through a role. */
export function motoClient(endpoint, region = "us-east-1", roleArn = undefined) {
  const masterCredentials = {
    accessKeyId: FAKE_AWS_KEYS.AWS_ACCESS_KEY_ID,
    secretAccessKey: FAKE_AWS_KEYS.AWS_SECRET_ACCESS_KEY,
  };
  const clientConfig = { endpoint, region };
  const params = { RoleArn: roleArn };
  const assumed = roleArn && fromTemporaryCredentials({ masterCredentials, clientConfig, params });
  return { ...clientConfig, credentials: assumed ?? masterCredentials };
}

/** The secret half of the sandbox's own key, or of one that moto has handed out. */
export async function secretKeyIn(moto, key) {
  if (key === FAKE_AWS_KEYS.AWS_ACCESS_KEY_ID) return FAKE_AWS_KEYS.AWS_SECRET_ACCESS_KEY;
  const { iam } = await (await fetch(`${moto}/moto-api/data.json`)).json();
  return iam.AccessKey.find((made) => made.access_key_id === key)?.secret_access_key;
}

export async function hostedZone(endpoint, name, { roleArn, ...more } = {}) {
  const api = new Route53(motoClient(endpoint, undefined, roleArn));
  const created = await api.createHostedZone({
    Name: name,
    CallerReference: crypto.randomUUID(),
    ...more,
  });
  const id = created.HostedZone.Id.split("/").at(-1);
  const cnames = async () =>
    (await api.listResourceRecordSets({ HostedZoneId: id })).ResourceRecordSets.filter(
      ({ Type }) => Type === "CNAME",
    );
  return {
    id,
    cnames,
    records: async () =>
      (await cnames()).map((r) => `${r.Name} ${r.TTL} ${r.ResourceRecords[0].Value}`).sort(),
    change: (Action, ResourceRecordSet) =>
      api.changeResourceRecordSets({
        HostedZoneId: id,
        ChangeBatch: { Changes: [{ Action, ResourceRecordSet }] },
      }),
  };
}

/** Every certificate under a domain, as ACM describes it. */
export async function certificatesOf(endpoint, domain, region, roleArn) {
  const acm = new ACM(motoClient(endpoint, region, roleArn));
  const { CertificateSummaryList } = await acm.listCertificates({});
  const ours = CertificateSummaryList.filter(({ DomainName }) => DomainName.endsWith(domain));
  return Promise.all(
    ours.map(async ({ CertificateArn }) => ({
      ...(await acm.describeCertificate({ CertificateArn })).Certificate,
      ...(await acm.listTagsForCertificate({ CertificateArn })),
    })),
  );
}

/** The records that ACM asks for, in the form of a zone's `records`. */
export function recordsAskedBy(certificates, ttl = 300) {
  const lines = certificates
    .flatMap(({ DomainValidationOptions }) => DomainValidationOptions)
    .map(({ ResourceRecord }) => `${ResourceRecord.Name} ${ttl} ${ResourceRecord.Value}`);
  return [...new Set(lines)].sort();
}

/** Starts moto with its recorder on. `requests` gives the URL and body of each call so far. */
export async function recordedMoto(sandbox) {
  const moto = await sandbox.startMoto();
  await fetch(`${moto}/moto-api/recorder/start-recording`, { method: "POST" });
  const requests = async () =>
    (await (await fetch(`${moto}/moto-api/recorder/download-recording`)).text())
      .split("\n")
      .filter((line) => line.endsWith("}"))
      .flatMap((line) => line.split(/(?<=\})(?=\{"headers")/))
      .map((line) => JSON.parse(line))
      .map(({ url, body, body_encoded }) => ({ url, body: body_encoded ? atob(body) : body }));
  return { moto, requests };
}
