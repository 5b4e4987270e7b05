import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Aws } from "../../../engine/clients/aws";
import { useServers } from "../../support/servers";
import { tempFolder } from "../../support/synth";

const servers = useServers();
const arn = (id) => `arn:aws:acm:eu-west-1:123456789012:certificate/${id}`;
const RECORDS = `<ListResourceRecordSetsResponse><ResourceRecordSets><ResourceRecordSet>
<Name>a.test.</Name><Type>CNAME</Type><ResourceRecords><ResourceRecord><Value>b.test</Value>
</ResourceRecord></ResourceRecords></ResourceRecordSet></ResourceRecordSets></ListResourceRecordSetsResponse>`;

function acm({ headers }, body) {
  const refusal = (__type, message) => ({ status: 400, body: { __type, message } });
  if (body.includes("gone")) return refusal("ResourceNotFoundException");
  if (body.includes("denied")) return refusal("AccessDeniedException", "no to fake-secret-key");
  return { body: { Certificate: { Subject: /Credential=(\w+)/.exec(headers.authorization)[1] } } };
}

async function client() {
  const printed = { Version: 1, AccessKeyId: "AKIAPROFILE", SecretAccessKey: "a" };
  const HOME = tempFolder({
    keys: JSON.stringify(printed),
    config: `[profile team]\ncredential_process = echo run >> $HOME/log; /bin/cat $HOME/keys`,
  });
  const seen = { listings: 0, signIns: () => readFileSync(join(HOME, "log"), "utf8") };
  const aws = new Aws({
    HOME,
    AWS_CONFIG_FILE: join(HOME, "config"),
    AWS_ACCESS_KEY_ID: "AKIAENV",
    AWS_SECRET_ACCESS_KEY: "fake-secret-key",
    AWS_EC2_METADATA_DISABLED: "true",
    AWS_ENDPOINT_URL: await servers.http(() => ++seen.listings && { body: RECORDS }),
    AWS_ENDPOINT_URL_ACM: await servers.http(acm),
  });
  return { aws, seen };
}

test("each identity signs in once, from the given environment", async () => {
  const { aws, seen } = await client();
  const identities = [{}, { profile: "team" }, { profile: "team" }];
  const found = await Promise.all(identities.map((who) => aws.describeCertificate(who, arn("a"))));
  expect(found.map(({ Subject }) => Subject)).toEqual(["AKIAENV", "AKIAPROFILE", "AKIAPROFILE"]);
  expect(seen.signIns()).toBe("run\n");
});

test("a certificate that is gone is no failure, and a zone is listed once", async () => {
  const { aws, seen } = await client();
  expect(await aws.describeCertificate({}, arn("gone"))).toBeUndefined();
  await aws.deleteCertificate({}, arn("gone"));
  const list = () => aws.cnamesIn({ name: "test", id: "Z1" }, "eu-west-1");
  expect([...(await list()), ...(await list())]).toEqual(Array(2).fill(["a.test.", "b.test."]));
  expect(seen.listings).toBe(1);
});

test("failures are told, without secrets", async () => {
  const { aws } = await client();
  await expect(aws.describeCertificate({}, arn("denied"))).rejects.toThrow("no to (hidden)");
  await expect(aws.describeCertificate({ profile: "b" }, arn("a"))).rejects.toThrow(
    'no AWS profile "b"',
  );
});
