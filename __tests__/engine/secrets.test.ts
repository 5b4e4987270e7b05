import fc from "fast-check";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { redact } from "../../engine/redact";
import { rescueState } from "../../engine/terraform/rescue";
import { terraform } from "../../engine/terraform/run";
import { recordedText } from "../support/recorded";
import { kubeconfig, mistakes, SEED, tempFolder } from "../support/synth";

const TOKEN = "eyJhbGciOiJSUzI1NiJ9.eyJzdWIiOiJhbGljZSJ9.c2lnbmVk";
const KEY = "-----BEGIN EC PRIVATE KEY-----\nMHcCAQEEIHush\n-----END EC PRIVATE KEY-----";

test.each([
  [TOKEN, "c2lnbmVk"],
  [btoa(TOKEN), btoa(TOKEN).slice(20, 40)],
  [KEY, "Hush"],
  [JSON.stringify(KEY), "Hush"],
  [KEY.slice(0, 46), "Hush"],
  [btoa(KEY), btoa(KEY).slice(40, 60)],
  [`https://a.svc/validate/${"ab".repeat(32)}?timeout=10s`, "abab"],
  ["postgres://user:hush@db/states", "hush"],
  ["Bearer k8s-aws-v1.aHR0cHM", "aHR0"],
  ["refused a-plain-password", "plain-password"],
])("a secret is hidden (%#)", (text, secret) => {
  const shown = redact(`Error: ${text}`, { PGPASSWORD: "a-plain-password" });
  expect([shown.startsWith("Error: "), shown.includes(secret)]).toEqual([true, false]);
});

describe("a Terraform that cannot save its state", () => {
  const state = JSON.stringify(JSON.parse(recordedText("lab-access.state.json")), null, 2);
  const encrypted = JSON.stringify({ serial: 1, lineage: "a", encrypted_data: "abc" });

  /** Runs a stand-in that prints the text and fails. The live tests fill the real one's disk. */
  function failure(stderr, refuge, files = {}) {
    const dir = tempFolder({ stderr, ...files });
    const env = { TERRAFORM_BINARY_NAME: "/bin/sh", PATH: process.env.PATH };
    const rescue = (failed) => rescueState(refuge, failed);
    return terraform(["-c", "cat stderr >&2; exit 1"], { dir, env, rescue }).catch(
      (error) => error,
    );
  }

  test.each([
    ["printed", `${state}\nError: Failed to save state`, state, {}],
    ["printed encrypted", `Error: Failed to save state\n${encrypted}\n`, encrypted, {}],
    [
      "printed, and half written",
      `${state}\nError: Failed to save state`,
      state,
      { "errored.tfstate": "{" },
    ],
    [
      "printed after a server's JSON",
      `{\n "a": 1\n}\nError: Failed to save state\n${state}`,
      state,
      {},
    ],
    ["written", "Error: Failed to save state", state, { "errored.tfstate": state }],
  ])("has it kept in a private file: %s", async (_, stderr, expected, files) => {
    const folder = tempFolder();
    const refuge = { stateFile: "my state", folders: [join(folder, "missing"), folder] };
    const { message, first } = await failure(stderr, refuge, files);
    const [, kept] = /^cp (\S+) 'my state'$/.exec(first);
    expect([readFileSync(kept, "utf8"), statSync(kept).mode & 0o777]).toEqual([expected, 0o600]);
    expect(message).toContain("Failed to save state");
    expect(message).not.toMatch(/lineage|eyJ/);
  });

  test.each([
    ["there is no room", state, []],
    ["it is cut short", state.slice(0, 40_000), [tempFolder()]],
  ])("prints none of it, and offers no copy, when %s", async (_, stderr, folders) => {
    expect((await failure(stderr, { folders })).message).toMatch(
      /^[^{]*no copy of it could be kept[^{]*$/,
    );
  });
});

test("no mistake in a kubeconfig is told in its own words", async () => {
  const config = stringify({
    name: "a",
    clusters: { lab: { kubeconfig: { path: "lab.kubeconfig" } } },
  });
  const slip = fc.string({ unit: fc.constantFrom(..."*&!|>%@`'\"\\[]{}:,#?- \t\n"), maxLength: 3 });
  let refused = 0;
  await fc.assert(
    fc.property(slip, slip, fc.constantFrom("token: ", "token ", ""), (before, after, key) => {
      const text = kubeconfig().replace(
        "token: the-admin-token",
        () => `${key}${before}hush-hush${after}`,
      );
      const told = mistakes(config, { "lab.kubeconfig": text }).join();
      refused += told ? 1 : 0;
      expect(told).not.toContain("hush");
    }),
    SEED,
  );
  expect(refused).toBeGreaterThan(50);
});
