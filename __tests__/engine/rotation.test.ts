import { kindOf } from "../../engine/kinds";
import { foreignChanges } from "../../engine/operations/own-changes";
import { chosenKinds, decide, raiseOf } from "../../engine/operations/raises";
import { refuseDoubleStep } from "../../engine/operations/rotation";
import { RotationPlan } from "../../engine/operations/rotation-plan";
import { changesIn } from "../../engine/terraform/plan-text";
import { recordedPlan, recordedStack, recordedText } from "../support/recorded";

const access = (edit, lost) => recordedStack("lab-access", edit, lost);

const decided = ({ target, entries, state }, request) =>
  decide(target, entries, { apply: true, ...request }, async () => ({ state }));

describe("what is applied", () => {
  test.each([
    ["alice-rotates", "lab-access alice", []],
    ["ci-rotates", "lab-access ci", []],
    ["audit-rotates", "lab-access audit", []],
    ["alice-rotates-with-new-role", "lab-access alice", ["kubernetes_role_binding_v1"]],
    ["logs-rotates-with-new-rules", "lab-access logs", ["kubernetes_role_v1"]],
    [
      "audit-rotates",
      "lab-access alice",
      expect.arrayContaining(["kubernetes_service_account_v1"]),
    ],
    ["guard-certificate", "lab-webhooks guard certificate", []],
    ["guard-ca", "lab-webhooks guard ca", []],
    [
      "guard-certificate-with-new-image",
      "lab-webhooks guard certificate",
      ["kubernetes_deployment_v1"],
    ],
    ["policy-api-path", "lab-webhooks policy api-path", []],
    [
      "policy-api-path",
      "lab-webhooks policy certificate",
      expect.arrayContaining(["tls_private_key"]),
    ],
    ["controller-certificate", "lab-load-balancer controller", []],
    ["controller-certificate-with-new-values", "lab-load-balancer controller", ["helm_release"]],
    ["site-rotates", "certificates site", []],
    ["site-rotates-with-new-ttl", "certificates site", ["aws_route53_record"]],
  ])("the plan %s, as a rotation of %s", (plan, subject, foreign) => {
    const [stack, name, kind] = subject.split(" ");
    const changes = recordedPlan(plan);
    const { resources } = recordedStack(stack).thing(name, kind);
    expect(foreignChanges(changes, [resources]).map(({ type }) => type)).toEqual(foreign);

    // Both ways of reading a plan agree.
    const lines = (all) => all.map(({ action, address }) => `${action} ${address}`).sort();
    expect(lines(changesIn(recordedText(`plans/${plan}.txt`)))).toEqual(lines(changes));
    expect(changes).not.toEqual([]);
  });

  test("an update whose paths are unknown is not taken for the rotation", () => {
    const { resources } = recordedStack("lab-webhooks").thing("guard");
    expect(
      foreignChanges(changesIn(recordedText("plans/guard-certificate.txt")), [resources]),
    ).not.toEqual([]);
  });
});

describe("how far a version rises", () => {
  test.each([
    ["alice", 1, {}, "1 2"],
    ["ci", 2, {}, "2 3 overlaps"],
    ["ci", 2, { revoke: true }, "2 4"],
    ["ci", 1, {}, "2 3 overlaps"],
    ["ci", 3, { resume: true }, "2 3 overlaps"],
    ["ci", 3, { resume: true, revoke: true }, "2 4"],
    ["alice", 5, { resume: true, revoke: true }, "1 5"],
  ])("%s at %d in the file, with %j", (name, version, request, expected) => {
    const { from, to, leaves } = raiseOf(
      access(({ users }) => (users[name].version = version)).thing(name),
      request,
    );
    expect(`${from} ${to}${leaves ? " overlaps" : ""}`).toBe(expected);
  });

  const pepr = { name: "policy", kinds: ["certificate", "ca", "api-path"] };
  const guard = { name: "guard", kinds: ["certificate", "ca"] };
  test.each([
    [{}, ["certificate"]],
    [{ revoke: true }, ["ca", "api-path"]],
    [{ revoke: true, kinds: ["ca"] }, ["ca"]],
    [{ all: true, kinds: ["api-path"] }, ["api-path"]],
  ])("%j takes %p of webhooks", (request, kinds) => {
    expect(chosenKinds("s", [pepr, guard], request)).toEqual(kinds);
  });

  test("a kind that a named entry lacks is refused", () => {
    expect(() => chosenKinds("s", [pepr, guard], { kinds: ["api-path"] })).toThrow(
      "guard has no API path",
    );
  });
});

describe("what is refused", () => {
  test("a user who is not deployed, unless a leak cannot wait", async () => {
    const stack = access(({ users }) => (users.new = users.alice));
    await expect(decided(stack, { all: true })).rejects.toThrow("new is not deployed");
    expect((await decided(stack, { all: true, revoke: true })).raises).toHaveLength(7);
  });

  test("a second step of an overlap, unless it is to revoke", async () => {
    const { target, thing } = access(({ users }) => (users.ci.version = 3));
    const attempt = (request) =>
      refuseDoubleStep({ target, request, raises: [raiseOf(thing("ci"), request)] });
    await expect(attempt({})).rejects.toThrow("would end the overlap");
    await expect(attempt({ revoke: true })).resolves.toBeUndefined();
  });

  test.each([
    ["admin", {}, "renewer", true],
    ["alice", {}, "renewer", false],
    ["ci", {}, "ci-v2", false],
    ["ci", {}, "ci-v1", true],
    ["ci", { revoke: true }, "ci-v2", true],
  ])("rotating %s with %j while signed in as %s: %p", async (name, request, account, refused) => {
    const { target, thing } = access();
    const kubeconfig = {
      typedPath: "own",
      subject: `system:serviceaccount:acme-access:${account}`,
    };
    const raises = [raiseOf(thing(name), request)];
    const watch = kindOf(thing(name)).revocable.watch(raises, [], { ...target, kubeconfig }, {});
    const said = await watch.then(
      () => "",
      ({ message }) => message,
    );
    expect(said.startsWith(`own signs in as ${account}`)).toBe(refused);
  });
});

describe("who is locked out", () => {
  test("whoever reaches tokens by the file, or by what is deployed", async () => {
    const stack = access(({ users }) => {
      users.ops = { clusterRole: "view", namespaces: ["default"] };
      users.alice.namespaces = ["kube-system"];
    });
    const { exposures } = await decided(stack, { all: true, revoke: true });
    expect([...exposures.keys()]).toEqual(["alice", "ops", "admin"]);
  });

  test("a narrow role takes nobody along", async () => {
    const { raises, departed } = await decided(access(), { names: ["alice"], revoke: true });
    expect([raises.map(({ thing }) => thing.name), departed]).toEqual([["alice"], []]);
  });

  /** Each plan, deletion and apply, after a leak of the management account's token. */
  async function steps(undeliverable, changes = [], apply = async () => undefined) {
    const stack = access(({ users }) => delete users.logs);
    const rotation = await decided(stack, { names: ["renewer"], revoke: true });
    const log = [];
    const run = {
      plan: async () => (log.push("plan"), changes),
      apply: () => (log.push("apply"), apply()),
    };
    const doomed = ["alice", "ops", "admin", "logs"].map((name) => ({
      name,
      what: name,
      remove: async () => log.push(name),
    }));
    const unwaiting = { ...rotation, revocable: { ...rotation.revocable, cacheSeconds: 0 } };
    const planned = new RotationPlan(run, unwaiting, stack.things, doomed);
    await planned.make(undeliverable);
    await planned.apply({}).catch(() => log.push("failed"));
    return { log: log.join(" "), obstacle: planned.obstacle?.message };
  }

  test("their accounts die, with those of leavers, before any token is issued", async () => {
    expect((await steps()).log).toBe("plan ops admin logs apply");
  });

  test("the rest die even if Terraform fails", async () => {
    const { log } = await steps(undefined, [], () => Promise.reject(new Error()));
    expect(log).toMatch(/apply alice .*failed$/);
  });

  test.each([
    ["Vault is sealed", [], "Vault is sealed"],
    [undefined, recordedPlan("alice-rotates-with-new-role"), "not the rotation"],
  ])(
    "an obstacle stops the delivery, and not the revocation (%#)",
    async (undeliverable, changes, told) => {
      const { log, obstacle } = await steps(undeliverable, changes);
      expect(obstacle).toContain(told);
      expect(log).toMatch(/^(plan )?alice ops admin logs$/);
    },
  );
});
