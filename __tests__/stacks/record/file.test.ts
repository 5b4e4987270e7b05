import { placeOf } from "../../../stacks/config/project";
import { projectIdOf, writeRecord } from "../../../stacks/record/file";
import { tempFolder } from "../../support/synth";

const stacks = { certificates: { kind: "certificates", name: "acme", state: {} } };
const fileIn = (files) => placeOf("keyturn.yaml", tempFolder(files));

test("a file's new record gets an id of its own, and keeps it", () => {
  const [place, other] = [fileIn(), fileIn()];
  expect(projectIdOf(place)).toBe("original");
  for (const each of [place, other]) writeRecord(each, stacks);
  const id = projectIdOf(place);
  expect(id).toMatch(/^[0-9a-f-]{36}$/);
  expect(projectIdOf(other)).not.toBe(id);
  writeRecord(place, {});
  writeRecord({ dir: place.dir }, stacks);
  expect(projectIdOf(place)).toBe(id);
});

test("a record without an id never gets one, nor does a plain object's", () => {
  const old = fileIn({ "keyturn.stacks.json": '{ "format": 1, "stacks": {} }' });
  const said = fileIn({
    "keyturn.stacks.json": '{ "format": 1, "project": "original", "stacks": {} }',
  });
  for (const place of [old, said, { dir: tempFolder() }]) {
    writeRecord(place, stacks);
    expect(projectIdOf(place)).toBe("original");
  }
});
