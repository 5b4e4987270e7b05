import { kindOf } from "../../engine/kinds";
import { foreignChanges } from "../../engine/operations/own-changes";
import { decide, raiseOf } from "../../engine/operations/raises";
import { planRevocation } from "../../engine/operations/revocation";
import { refuseDoubleStep } from "../../engine/operations/rotation";
import { chosenKinds } from "../../engine/operations/rotation-choice";
import { changesIn } from "../../engine/terraform/plan-text";
import { recordedPlan, recordedStack, recordedText } from "../support/recorded";

const access = (edit, lost) => recordedStack("lab-access", edit, lost);

function decided({ target, entries, state }, request) {
  const named = entries.filter(({ name, alias }) =>
    [name, alias].some((each) => request.all || request.names.includes(each)),
  );
  const choice = { entries, named, kinds: ["token"] };
  return decide(target, choice, { apply: true, ...request }, { state });
}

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
    const taken = { raises: [raiseOf(thing(name), request)], departed: [], strays: [] };
    const watch = kindOf(thing(name)).revocable.watch(taken, { ...target, kubeconfig }, {});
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

  test("someone who has left the file is taken by name, and takes along whom they could reach", async () => {
    const taken = async (name) => {
      const stack = access(({ users }) => Reflect.deleteProperty(users, name));
      const { raises, departed } = await decided(stack, { names: [name], revoke: true });
      return [raises.length, departed.map((each) => each.name)];
    };
    expect(await taken("alice")).toEqual([0, ["alice"]]);
    expect(await taken("ops")).toEqual([6, ["ops"]]);
  });

  /** Each step after a leak of the management account's token, with a Vault that is down. */
  async function steps(undeletable) {
    const stack = access(({ users }) => delete users.logs);
    const rotation = await decided(stack, { names: ["renewer"], revoke: true });
    const [log, report] = [[], {}];
    const watch = {
      doomed: ["alice", "ops", "admin", "logs"].map((name) => ({
        name,
        what: name,
        remove: async () =>
          name === undeletable ? Promise.reject(new Error("403")) : log.push(name),
      })),
      confirmGone: async () => undefined,
      recall: async () => (log.push("vault"), new Error("sealed")),
      oldRefused: async () => (log.push("proof"), []),
    };
    const revocable = { cacheSeconds: 0, watch: async () => watch };
    const planned = await planRevocation({}, {}, { ...rotation, revocable }, report, {});
    log.push("agreed");
    await planned
      .urgent()
      .then(planned.execute)
      .catch(({ message }) => log.push(message));
    return [log.join(" "), report.revoked];
  }

  test("their accounts die first, with those of leavers, and all before Vault is asked", async () => {
    expect(await steps()).toEqual(["agreed ops admin logs alice vault proof sealed", true]);
  });

  test("an account that cannot be deleted saves no other, and nothing is called revoked", async () => {
    expect(await steps("ops")).toEqual(["agreed admin logs alice 403", undefined]);
  });
});
