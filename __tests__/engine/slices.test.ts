import fc from "fast-check";
import { closeSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { workFor } from "../../engine/operations/deploy-work";
import { blocksOf, configurationOf } from "../../engine/terraform/configuration";
import { partsOf } from "../../engine/terraform/parted-run";
import { outputChangesIn } from "../../engine/terraform/plan-text";
import { isManaged, Slicer } from "../../engine/terraform/slices";
import { State } from "../../engine/terraform/state";
import { WholeState } from "../../engine/terraform/whole-state";
import { detachedRoot } from "../../lib/core/cdktf-internals";
import { addStack } from "../../stacks/add-stacks";
import { recordedStack, recordedText } from "../support/recorded";
import { SEED, tempFolder } from "../support/synth";

function access(edit) {
  const { project, ref, state } = recordedStack("lab-access", edit);
  const configuration = configurationOf(addStack(detachedRoot(), project, ref));
  return { configuration, state, slicer: new Slicer(configuration) };
}
const usersIn = (addresses) => [
  ...new Set([...addresses].flatMap((each) => /_user-([a-z]+)_/.exec(each)?.[1] ?? [])),
];

describe("a stack in parts", () => {
  const { configuration, state, slicer } = access();
  const resources = [...blocksOf(configuration, "resource").keys()];

  test("one user's slice has the guards, and nobody else", () => {
    const entry = resources.find((each) => /^vault.*user-alice/.test(each));
    const [part, ...more] = partsOf(slicer, workFor(configuration, state, [entry]), 300);
    expect([usersIn(part.closure), more]).toEqual([["alice"], []]);
    expect(JSON.stringify(slicer.sliceOf(part.closure))).toMatch(/was removed/);
  });

  test("each address is one part's, and what parts share is the first one's", async () => {
    const check = (differing, size) => {
      const parts = partsOf(slicer, workFor(configuration, state, differing), size);
      const owned = parts.flatMap(({ own }) => own);
      expect(owned).toEqual([...new Set(owned)]);
      expect(owned).toEqual(expect.arrayContaining(differing));
      for (const { closure, own } of parts) {
        const borrowed = [...closure].filter((each) => isManaged(each) && !own.includes(each));
        expect(parts[0].own).toEqual(expect.arrayContaining(borrowed));
        const text = JSON.stringify(slicer.sliceOf(closure));
        expect(resources.filter((each) => text.includes(each) && !closure.has(each))).toEqual([]);
      }
    };
    const property = fc.property(fc.subarray(resources), fc.integer({ min: 1, max: 40 }), check);
    await fc.assert(property, { ...SEED, numRuns: 40 });
  });

  test("all of a leaver's resources go in one part, so that Terraform orders their deletion", () => {
    const left = access(({ users }) => (delete users.ci, delete users.logs));
    const leaving = state.addresses.filter((each) => /_user-(ci|logs)_/.test(each));
    const { groups } = workFor(left.configuration, state, leaving);
    expect(groups.map(usersIn).sort()).toEqual([["ci"], ["logs"]]);
    expect(groups.flat().sort()).toEqual(leaving.sort());
  });

  test("a block that a slice would drop is refused", () => {
    expect(() => new Slicer({ ...configuration, moved: [] })).toThrow("moved");
  });
});

describe("a local state under its lock", () => {
  const original = recordedText("lab-access.state.json");
  const { addresses } = new State(original);

  function edited(work) {
    const path = join(tempFolder({ state: original }), "state");
    const file = openSync(path, "r+");
    const whole = new WholeState({ path, file });
    work(whole);
    whole.finish();
    closeSync(file);
    return path;
  }

  test("takes back only a slice's own addresses, and keeps the state before as the backup", () => {
    const [gone, borrowed, kept] = addresses;
    const path = edited((whole) => whole.merge(whole.text([kept]), [gone, kept]));
    const [before, after] = [original, readFileSync(path, "utf8")].map((each) => JSON.parse(each));
    expect(new State(JSON.stringify(after)).addresses).toEqual(addresses.slice(1));
    expect(addresses.slice(1)).toContain(borrowed);
    expect(after).toMatchObject({
      lineage: before.lineage,
      serial: before.serial + 1,
      outputs: before.outputs,
    });
    expect(readFileSync(`${path}.backup`, "utf8")).toBe(original);
  });

  test.each([0, 100])("is not touched by a slice that is cut short at %d", (length) => {
    const path = edited((whole) => whole.merge(whole.text().slice(0, length), addresses));
    expect(readFileSync(path, "utf8")).toBe(original);
  });
});

test("changed outputs count as changes", () => {
  const text = 'Changes to Outputs:\n  ~ vault_paths = {\n      + bob = "x"\n    }\n  - old = 1\n';
  expect(outputChangesIn(text).map(({ action, address }) => `${action} ${address}`)).toEqual([
    "update output.vault_paths",
    "delete output.old",
  ]);
});
