import {
  copyFileSync,
  readdirSync,
  readFileSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { waitFor } from "../../engine/clients/wait";
import { serve } from "../../sandbox/servers/http";
import { startPostgres } from "../../sandbox/servers/postgres";
import { Workspace } from "../../sandbox/workspace";
import { json } from "../support/commands";
import { accessProject, clusterAndVault, editor, useSandbox } from "../support/live";

/** By a state's path: called when that state is locked. */
const onLock = new Map();

/** Terraform's HTTP state protocol. */
function stateServer() {
  const [states, locks] = [new Map(), new Map()];
  return ({ method, url }, body) => {
    const path = url.split("?")[0];
    if (method === "LOCK" && locks.has(path)) return { status: 423, body: locks.get(path) };
    if (method === "LOCK") locks.set(path, body);
    if (method === "LOCK") onLock.get(path)?.();
    if (method === "UNLOCK") locks.delete(path);
    if (method === "POST") states.set(path, body);
    return method === "GET" ? { status: states.has(path) ? 200 : 404, body: states.get(path) } : {};
  };
}

const live = useSandbox(async (sandbox) => {
  const [servers, moto] = await Promise.all([
    clusterAndVault(sandbox),
    sandbox.startMoto(),
    startPostgres(sandbox),
  ]);
  await fetch(`${moto}/states`, { method: "PUT" });
  return { ...servers, moto, http: await serve(sandbox, stateServer()) };
});

const access = { users: { alice: editor(), bob: editor() } };
const s3 = { bucket: "states", region: "us-east-1" };
const stored = (key) =>
  fetch(`${live.moto}/states/${key}`, {
    headers: { authorization: "AWS4-HMAC-SHA256 Credential=A/1/us-east-1/s3/aws4_request" },
  });

/** Terraform holds the lock while it waits for an answer. */
async function untilAsked(terraform, command) {
  const waiting = terraform.raw([command], { env: { TF_INPUT: "1" }, reject: false });
  // Until it is awaited, nobody reads this copy, and a long plan would fill it and stall.
  waiting.all.resume();
  let printed = "";
  waiting.stdout.on("data", (chunk) => (printed += chunk));
  const isOver = () =>
    printed.includes("Enter a value") || waiting.nodeChildProcess.exitCode !== null;
  await waitFor("the question", isOver, 120);
  if (waiting.nodeChildProcess.exitCode !== null) throw new Error((await waiting).all);
  return { answer: (word) => waiting.stdin.end(`${word}\n`) && waiting };
}

/** Runs `keyturn migrate`, and kills it as soon as Terraform has pushed a state. */
async function migrateUntilPushed({ workspace }) {
  const binary = (await workspace.exec("sh", ["-c", "echo ${TERRAFORM_BINARY_NAME:-terraform}"]))
    .stdout;
  const fatal = join(workspace.dir, "fatal");
  const script = `${binary} "$@"; status=$?; [ "$2" = push ] && kill -9 $PPID; exit $status`;
  writeFileSync(fatal, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  const env = { TERRAFORM_BINARY_NAME: fatal };
  await expect(workspace.keyturn(["migrate", "--yes"], { env })).rejects.toThrow("SIGKILL");
  // It would go stale after 30 s.
  rmSync(join(workspace.dir, ".keyturn", "locks"), { recursive: true });
}

/** Changes `state`, sees synth refuse, migrates, and expects every token to have come along. */
async function moveTo(project, state, killed = false) {
  const { workspace, terraform } = project;
  const tokens = await Promise.all(["alice", "bob"].map(project.workingToken));
  workspace.write({ ...project.config(access), state });
  await expect(workspace.keyturn(["synth"])).rejects.toThrow("would start from nothing");
  if (killed) await migrateUntilPushed(project);
  await workspace.keyturn(["migrate", "--yes"]);
  expect(await terraform.changes()).toEqual([]);
  expect(await Promise.all(["alice", "bob"].map(project.token))).toEqual(tokens);
}

test.concurrent.each(["s3", "postgres", "http"])(
  "a team shares its state in %s",
  async (backend) => {
    const project = accessProject(live, `in-${backend}`);
    const { workspace, terraform } = project;
    await project.deploy(access);
    const settings = { s3, postgres: {}, http: { address: live.http } }[backend];
    await moveTo(project, { [backend]: settings }, backend === "s3");

    const clone = new Workspace(live.sandbox);
    for (const file of ["keyturn.yaml", "keyturn.stacks.json"]) {
      copyFileSync(join(workspace.dir, file), join(clone.dir, file));
    }
    const second = await clone.synth("lab-access");
    expect(await second.changes()).toEqual([]);

    const waiting = await untilAsked(terraform, "destroy");
    await expect(second.apply()).rejects.toThrow("Error acquiring the state lock");
    await waiting.answer("no");

    expect(await json(clone, "rotate lab-access alice --apply --yes")).toMatchObject({
      exitCode: 0,
      oldTokensRefused: 1,
    });
    expect((await json(workspace, "status")).rows.map(({ status }) => status)).toEqual([
      "stale",
      "ok",
    ]);
    if (backend === "s3") {
      const { headers } = await stored("in-s3/lab-access.tfstate");
      expect(headers.get("x-amz-server-side-encryption")).toBe("AES256");
    }
    expect(await json(clone, "remove lab --yes")).toMatchObject({
      exitCode: 0,
      destroyed: ["lab-access"],
    });
    expect((await json(workspace, "status")).rows).toEqual([
      { stack: "lab-access", status: "undeployed" },
    ]);
  },
);

test.concurrent(
  "a migration frees the lock that it died with, and spares a newer state",
  async () => {
    const project = accessProject(live, "twice");
    const { workspace } = project;
    await (await project.synth(access)).apply();
    const record = join(workspace.dir, "keyturn.stacks.json");
    const unmoved = readFileSync(record);
    const config = { ...project.config(access), state: { http: { address: live.http } } };
    workspace.write(config);
    const first = workspace.keyturn(["migrate", "--yes"], { detached: true });
    onLock.set("/twice--lab-access", () => process.kill(-first.pid, "SIGKILL"));
    await expect(first).rejects.toThrow("SIGKILL");
    onLock.clear();
    rmSync(join(workspace.dir, ".keyturn", "locks"), { recursive: true });
    await workspace.keyturn(["migrate", "--yes"]);

    await workspace.keyturn(["rotate", "lab-access", "alice", "--apply", "--yes"]);
    writeFileSync(record, unmoved);
    await expect(workspace.keyturn(["migrate", "--yes"])).rejects.toThrow("or a newer one");
  },
);

test.concurrent("no deploy overwrites the backup of a state that was cut short", async () => {
  const project = accessProject(live, "cut");
  const { workspace, terraform } = project;
  const state = join(workspace.dir, ".keyturn", "state", "lab-access.tfstate");
  await (await project.synth(access)).apply();
  await terraform.destroy();
  await terraform.apply();

  // The guard leaves Terraform its lock.
  await project.synth({ users: { alice: editor() } });
  const waiting = await untilAsked(terraform, "apply");
  await expect(terraform.apply()).rejects.toThrow("Error acquiring the state lock");
  await waiting.answer("yes");

  const backup = readFileSync(`${state}.backup`, "utf8");
  writeFileSync(state, "");
  const advice = /is cut short[^]*copy[^]*lab-access.tfstate.backup/;
  await expect(terraform.apply()).rejects.toThrow(advice);
  await expect(terraform.apply()).rejects.toThrow(advice);
  utimesSync(state, 0, 0);
  await expect(workspace.cdktf("deploy", "lab-access")).rejects.toThrow(advice);
  expect(readFileSync(`${state}.backup`, "utf8") === backup).toBe(true);

  copyFileSync(`${state}.backup`, state);
  await terraform.apply();
  await project.workingToken("alice");
});

test.concurrent("a backend that cannot be reached is a row of status", async () => {
  const project = accessProject(live, "away", {
    top: { state: { s3: { ...s3, bucket: "none" } } },
  });
  project.workspace.write(project.config(access));
  expect(await json(project.workspace, "status")).toMatchObject({
    exitCode: 1,
    rows: [{ stack: "lab-access", status: "unreachable", detail: expect.stringContaining("none") }],
  });
});

test.concurrent("with OpenTofu's encryption, the stored state holds no token", async () => {
  const env = {
    ...(await live.sandbox.openTofu()),
    TF_VAR_state_passphrase: "a passphrase of the sandbox",
  };
  const project = accessProject(live, "sealed", { env });
  const { workspace } = project;
  const folder = join(workspace.dir, ".keyturn", "state");
  const local = () =>
    readdirSync(folder)
      .map((file) => readFileSync(join(folder, file), "utf8"))
      .join();
  await project.deploy(access);
  const token = await project.token("bob");
  expect(local()).toContain(token);
  const record = join(workspace.dir, "keyturn.stacks.json");
  const unconverted = readFileSync(record);

  await moveTo(project, { encryption: true });
  expect(local()).toContain("encrypted_data");
  expect(local()).not.toContain(token);

  // As if killed between the conversion and the record.
  writeFileSync(record, unconverted);
  expect((await workspace.keyturn(["migrate", "--yes"])).stdout).toContain("lab-access: moved");

  await moveTo(project, { s3, encryption: true });
  expect(await json(workspace, "rotate lab-access alice --apply --yes")).toMatchObject({
    exitCode: 0,
  });
  const object = await (await stored("sealed/lab-access.tfstate")).text();
  expect(Object.keys(JSON.parse(object))).toContain("encrypted_data");
  for (const secret of [token, await project.token("alice"), "kubeconfig"])
    expect(object).not.toContain(secret);
  const wrong = { env: { TF_VAR_state_passphrase: "another passphrase entirely" } };
  expect((await json(workspace, "status", wrong)).rows).toMatchObject([{ status: "unreachable" }]);

  workspace.write(workspace.read().replace("encryption: true", "encryption: false"));
  await migrateUntilPushed(project);
  await workspace.keyturn(["migrate", "--yes"]);
  expect((await (await stored("sealed/lab-access.tfstate")).text()).includes(token)).toBe(true);
});
