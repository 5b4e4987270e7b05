import { execa } from "execa";
import fc from "fast-check";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { parseInvocation } from "../../cli/auth/arguments";
import { eksToken } from "../../cli/auth/eks-token";
import { execCredential } from "../../cli/auth/exec-credential";
import { verifyEksToken } from "../../sandbox/servers/eks-verifier";
import { KEYTURN_AUTH } from "../../sandbox/workspace";
import { readToken } from "../support/eks-token";
import { SEED, tempFolder } from "../support/synth";

const keys = { AWS_ACCESS_KEY_ID: "AKIAENV", AWS_SECRET_ACCESS_KEY: "hush" };
const offline = { AWS_EC2_METADATA_DISABLED: "true", METADATA_SERVER_DETECTION: "none" };
const auth = (line, env = {}, HOME = tempFolder()) =>
  execa(process.execPath, [KEYTURN_AUTH, ...line.split(" ")], {
    env: { HOME, ...offline, ...env },
    extendEnv: false,
    reject: false,
  });
const token = (region, credentials = { accessKeyId: "A", secretAccessKey: "hush" }) =>
  eksToken("prod", { region, credentials });

test.each([
  "--region eu-west-1 eks get-token --cluster-name prod --output json --role R",
  "aws --cluster-name prod --role-arn R --region=eu-west-1 --profile=",
  "eks get-token --cluster-id prod --role-arn R --region eu-west-1",
])("takes other tools' arguments: %s", (line) => {
  expect(parseInvocation(line.split(" "))).toEqual({
    command: "aws",
    clusterName: "prod",
    region: "eu-west-1",
    roleArn: "R",
  });
});

test.each([
  ["eu-west-1", "amazonaws.com"],
  ["us-gov-west-1", "amazonaws.com"],
  ["cn-north-1", "amazonaws.com.cn"],
  ["eusc-de-east-1", "amazonaws.eu"],
  ["us-iso-east-1", "c2s.ic.gov"],
  ["us-isob-east-1", "sc2s.sgov.gov"],
  ["eu-isoe-west-1", "cloud.adc-e.uk"],
  ["us-isof-south-1", "csp.hci.ic.gov"],
])("STS of %s is under %s", (region, suffix) => {
  expect(readToken(execCredential("v", token(region))).host).toBe(`sts.${region}.${suffix}`);
});

test("any session token survives the URL, and only the signed cluster accepts it", () =>
  fc.assert(
    fc.property(fc.base64String({ minLength: 4 }), async (sessionToken) => {
      const made = token("eu-west-1", { accessKeyId: "A", secretAccessKey: "hush", sessionToken });
      const verify = (cluster) => verifyEksToken(made.token, cluster, async () => "hush");
      expect(await verify("prod")).toBe("A");
      await expect(verify("other")).rejects.toThrow("a wrong signature");
    }),
    { ...SEED, numRuns: 50 },
  ));

test("prints one credential in the version asked for, and writes nothing", async () => {
  const home = tempFolder();
  const apiVersion = "client.authentication.k8s.io/v1";
  const KUBERNETES_EXEC_INFO = JSON.stringify({ apiVersion });
  const { stdout, stderr } = await auth(
    "aws --cluster-name a",
    { ...keys, KUBERNETES_EXEC_INFO },
    home,
  );
  expect(JSON.parse(stdout)).toMatchObject({ kind: "ExecCredential", apiVersion });
  expect(readToken(stdout).secondsLeft / 60).toBeCloseTo(14, 0);
  expect([stderr, readdirSync(home)]).toEqual(["", []]);
});

test.each([undefined, "{", '{"apiVersion":"v9"}'])("answers %p in v1beta1", async (info) => {
  const { stdout } = await auth("aws --cluster-name a", { ...keys, KUBERNETES_EXEC_INFO: info });
  expect(JSON.parse(stdout).apiVersion).toBe("client.authentication.k8s.io/v1beta1");
});

test.each([
  [180, 120],
  [40, 20],
])("credentials with %i s left give a token for at most %i s", async (left, most) => {
  const AWS_CREDENTIAL_EXPIRATION = new Date(Date.now() + left * 1000).toISOString();
  const { stdout } = await auth("aws --cluster-name a", { ...keys, AWS_CREDENTIAL_EXPIRATION });
  expect(readToken(stdout).secondsLeft).toBeLessThanOrEqual(most);
  expect(readToken(stdout).secondsLeft).toBeGreaterThan(0);
});

describe("failures", () => {
  const files = tempFolder({
    config: `[profile empty]\nregion = eu-west-1\n[profile broken]\ncredential_process = /bin/false
[profile mfa]\nrole_arn = R\nmfa_serial = phone\nsource_profile = keys
[profile keys]\naws_access_key_id = A\naws_secret_access_key = hush`,
    "adc.json": '{ "private_key": hush }',
  });
  const env = { AWS_CONFIG_FILE: join(files, "config") };
  const aws = "aws --cluster-name a";

  test.each([
    [`${aws} --profile typo`, keys, 1, 'no AWS profile "typo"'],
    [aws, { ...keys, AWS_PROFILE: "typo" }, 1, 'no AWS profile "typo"'],
    [`${aws} --profile empty`, keys, 1, '"empty" has no credentials'],
    [`${aws} --profile broken`, keys, 1, '"broken" gave no credentials'],
    [`${aws} --profile mfa`, {}, 1, "needs an MFA code"],
    [aws, {}, 1, "no AWS credentials were found"],
    [aws, { AWS_ACCESS_KEY_ID: "A" }, 1, "without AWS_SECRET_ACCESS_KEY"],
    [aws, { ...keys, AWS_CREDENTIAL_EXPIRATION: "2020-01-01T00:00:00Z" }, 1, "have expired"],
    [`${aws} --region a.example/`, keys, 1, "is not an AWS region"],
    ["gcp", {}, 1, "set GOOGLE_APPLICATION_CREDENTIALS"],
    ["gcp", { GOOGLE_APPLICATION_CREDENTIALS: join(files, "adc.json") }, 1, "Google gave no token"],
    ["aws", keys, 2, "--cluster-name is missing"],
    [`${aws} --what`, keys, 2, "--what"],
    ["azure", keys, 2, "is not a command"],
  ])("%s, case %#", async (line, more, exitCode, message) => {
    const result = await auth(line, { ...env, ...more });
    expect(result).toMatchObject({
      exitCode,
      stdout: "",
      stderr: expect.stringContaining(message),
    });
    expect(result.stderr).not.toContain("hush");
  });
});
