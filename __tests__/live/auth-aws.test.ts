import { createHash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { serve } from "../../sandbox/servers/http";
import { install } from "../../sandbox/toolsets";
import { KEYTURN_AUTH } from "../../sandbox/workspace";
import { recordedMoto } from "../support/aws";
import { readToken } from "../support/eks-token";
import { useSandbox } from "../support/live";

const ROLE = "arn:aws:iam::210987654321:role";
const noKeys = { AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined };
const soon = () => new Date(Date.now() + 3_600_000);
const temporary = (AccessKeyId) => ({
  Code: "Success",
  AccessKeyId,
  SecretAccessKey: "s",
  Token: "t",
  Expiration: soon().toISOString(),
});

/** The container, instance and SSO endpoints. */
function standIn({ url }) {
  const roleCredentials = { accessKeyId: "SSO", secretAccessKey: "s", sessionToken: "t" };
  const answers = {
    "/container": temporary("CONTAINER"),
    "/latest/api/token": "session",
    "/latest/meta-data/iam/security-credentials/": "node",
    "/latest/meta-data/iam/security-credentials/node": temporary("INSTANCE"),
    "/latest/meta-data/placement/region": "sa-east-1",
    "/latest/meta-data/placement/availability-zone/": "sa-east-1a",
    "/federation/credentials": { roleCredentials: { ...roleCredentials, expiration: +soon() } },
  };
  const body = answers[url.split("?")[0]];
  return { status: body ? 200 : 404, body };
}

const live = useSandbox(async (sandbox) => {
  const write = (name, text) => {
    const path = join(sandbox.env.HOME, ".aws", name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
    return path;
  };
  const keys = (id) => `aws_access_key_id = ${id}\naws_secret_access_key = s/+${id}`;
  const output = write("out", JSON.stringify({ Version: 1, ...temporary("PROCESS") }));
  const sso = "sso_session = corp\nsso_account_id = 123456789012\nsso_role_name = dev";
  write(
    "credentials",
    `[default]\n${keys("DEFAULT")}\n[team]\n${keys("TEAM")}\n[sso]\n${keys("OLD")}`,
  );
  write(
    "config",
    `[default]\nregion = eu-west-3
[profile team]\nregion = ap-south-1
[profile process]\ncredential_process = cat ${output}\n${keys("UNUSED")}
[profile role]\nrole_arn = ${ROLE}/by-profile\nsource_profile = team
[profile sso]\n${sso}
[sso-session corp]\nsso_region = us-east-1\nsso_start_url = https://sso.example.com`,
  );
  const expiresAt = soon().toISOString().replace(/\.\d+/, "");
  const cached = createHash("sha1").update("corp").digest("hex");
  write(`sso/cache/${cached}.json`, JSON.stringify({ accessToken: "a", expiresAt }));
  const endpoints = await serve(sandbox, standIn);
  sandbox.env.AWS_ENDPOINT_URL_SSO = endpoints;
  const aws = join(await install("aws-tools"), "bin", "aws");
  return { aws, endpoints, write, ...(await recordedMoto(sandbox)) };
});

const run = (program, line, env) =>
  live.sandbox.exec(program, `eks get-token --cluster-name prod ${line}`.trim().split(" "), {
    env,
  });

/** Both tokens, ours signed at the instant at which the aws CLI signed. */
async function both(line, env) {
  // With an endpoint set, the aws CLI would sign for it.
  const common = { AWS_ENDPOINT_URL: undefined, ...env };
  const theirs = readToken((await run(live.aws, line, common)).stdout);
  const instant = theirs.query["X-Amz-Date"].replace(/(....)(..)(..T..)(..)/, "$1-$2-$3:$4:");
  const clock = live.write(`${instant}.js`, `Date.now = () => ${Date.parse(instant)};`);
  const ours = await run(KEYTURN_AUTH, line, { ...common, NODE_OPTIONS: `--require ${clock}` });
  expect(ours.stderr).toBe("");
  return [readToken(ours.stdout), theirs];
}

const noFiles = { ...noKeys, AWS_CONFIG_FILE: "none", AWS_SHARED_CREDENTIALS_FILE: "none" };
const ENV = "AKIASANDBOXSANDBOX00";

test.each([
  ["", () => ({}), ENV, "eu-west-3"],
  ["", () => ({ AWS_SESSION_TOKEN: "a/b+c==", AWS_DEFAULT_REGION: "us-west-2" }), ENV, "us-west-2"],
  ["", () => ({ AWS_REGION: "cn-north-1", AWS_DEFAULT_REGION: "us-west-2" }), ENV, "cn-north-1"],
  ["--region us-gov-west-1", () => ({ AWS_REGION: "us-west-2" }), ENV, "us-gov-west-1"],
  ["", () => ({ AWS_PROFILE: "team" }), ENV, "ap-south-1"],
  ["--profile team", () => ({}), "TEAM", "ap-south-1"],
  ["", () => noKeys, "DEFAULT", "eu-west-3"],
  ["", () => ({ ...noKeys, AWS_DEFAULT_PROFILE: "team" }), "TEAM", "ap-south-1"],
  ["--profile process --region eu-west-1", () => ({}), "PROCESS", "eu-west-1"],
  ["--profile sso --region eu-west-1", () => ({}), "SSO", "eu-west-1"],
  [
    "--region eu-west-1",
    () => ({ ...noFiles, AWS_CONTAINER_CREDENTIALS_FULL_URI: `${live.endpoints}/container` }),
    "CONTAINER",
    "eu-west-1",
  ],
  [
    "",
    () => ({
      ...noFiles,
      AWS_EC2_METADATA_DISABLED: "false",
      AWS_EC2_METADATA_SERVICE_ENDPOINT: live.endpoints,
    }),
    "INSTANCE",
    "sa-east-1",
  ],
])(
  "identity, region and signature equal the aws CLI's, case %# %s",
  async (line, env, key, region) => {
    const [ours, theirs] = await both(line, env());
    expect([ours.key, ours.region]).toEqual([key, region]);
    expect([ours.host, ours.query]).toEqual([theirs.host, theirs.query]);
  },
);

test.each([
  [
    `--role-arn ${ROLE}/by-flag --external-id e-1 --session-name me`,
    () => ({}),
    { Action: "AssumeRole", RoleArn: `${ROLE}/by-flag`, ExternalId: "e-1", RoleSessionName: "me" },
  ],
  ["--profile role", () => ({}), { Action: "AssumeRole", RoleArn: `${ROLE}/by-profile` }],
  [
    "",
    () => ({
      ...noKeys,
      AWS_ROLE_ARN: `${ROLE}/pod`,
      AWS_WEB_IDENTITY_TOKEN_FILE: live.write("jwt", "pod-token"),
    }),
    { Action: "AssumeRoleWithWebIdentity", RoleArn: `${ROLE}/pod`, WebIdentityToken: "pod-token" },
  ],
])("assumes a role: %s", async (line, env, call) => {
  const { stdout, stderr } = await run(KEYTURN_AUTH, line, env());
  const { body } = (await live.requests()).at(-1);
  expect(Object.fromEntries(new URLSearchParams(body))).toMatchObject(call);
  expect(readToken(stdout)).toMatchObject({ key: expect.stringMatching(/^ASIA/) });
  expect(stderr).toBe("");
});

test("credentials for another account than --account-id are refused", async () => {
  await run(KEYTURN_AUTH, "--account-id 123456789012");
  await expect(run(KEYTURN_AUTH, "--account-id 999999999999")).rejects.toThrow(
    "are for the account 123456789012",
  );
});

test("a role that is refused fails at the first answer, with the reason", async () => {
  let calls = 0;
  const body =
    "<ErrorResponse><Error><Code>AccessDenied</Code><Message>not you</Message></Error></ErrorResponse>";
  const AWS_ENDPOINT_URL = await serve(live.sandbox, () => (calls++, { status: 403, body }));
  await expect(
    run(KEYTURN_AUTH, `--role-arn ${ROLE}/no`, { AWS_ENDPOINT_URL }),
  ).rejects.toMatchObject({
    stdout: "",
    stderr: expect.stringMatching(/could not be assumed; check its trust policy.*\(not you\)$/),
  });
  expect(calls).toBe(1);
});
