import { generateKeyPairSync } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { FAKE_API_PATH, faker } from "../support/fake-secrets";

const FOLDER = join(__dirname, "..", "fixtures", "recorded");
const files = readdirSync(FOLDER, { recursive: true }).filter((file) =>
  statSync(join(FOLDER, file)).isFile(),
);

/** Written apart from the recorder's patterns, so that a gap in those shows here. */
function secretsIn(text) {
  const plain = text.replace(/\\+n/g, "\n");
  const after = (pattern) => [...plain.matchAll(pattern)].map(([, found]) => found);
  const encoded = after(/([A-Za-z0-9+/]{40,})/g);
  return [
    ...after(/BEGIN [A-Z ]*PRIVATE KEY-+\s*(\S*)/g).filter((body) => body !== "ZmFrZQ=="),
    ...after(/eyJ[\w-]*\.[\w-]+\.([\w-]*)/g).filter((signature) => signature !== "fake"),
    ...after(/\/(?:mutate|validate)\/(\w{64})/g).filter((path) => path !== FAKE_API_PATH),
    ...encoded.flatMap((each) => secretsIn(Buffer.from(each, "base64").toString("latin1"))),
  ];
}

test("no recorded file holds a real private key, signed token or API path", () => {
  expect(files).toContain("lab-access.state.json");
  const leaking = files.filter(
    (file) => secretsIn(readFileSync(join(FOLDER, file), "utf8")).length,
  );
  expect(leaking).toEqual([]);
});

test("a real secret would be found, in each form that the recorder fakes", () => {
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const key = privateKey.export({ type: "sec1", format: "pem" });
  const token = "eyJhbGciOiJSUzI1NiJ9.eyJzdWIiOiJhbGljZSJ9.c2lnbmVk";
  for (const text of [key, token].flatMap((each) => [each, btoa(each), JSON.stringify(each)])) {
    expect([secretsIn(text).length, secretsIn(faker([])(text))]).toEqual([1, []]);
  }
});
