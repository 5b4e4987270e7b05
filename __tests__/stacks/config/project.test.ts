import fc from "fast-check";
import { parse, stringify } from "yaml";
import { YamlFile } from "../../../stacks/config/yaml-file";
import { awkwardText } from "../../support/awkward-text";
import { kubeconfig, load, mistakes, SEED } from "../../support/synth";

const CLEAN = `name: acme
clusters:
  shop:
    ovh: { serviceName: "012345678901", region: GRA11, version: "1.30" }
    access:
      cloudAccount: "1e3"
      requesterId: "1042"
      users:
        alice: { clusterRole: edit, namespaces: [shop], version: 3 }
        "007": { clusterRole: edit, clusterWide: true, version: 3 }
`;
const settings = (text) => load(text).settings;

describe("a file as people save or type it", () => {
  test("keeps ids that look like numbers", () => {
    expect(settings(CLEAN.replaceAll('"', "")).clusters.shop).toMatchObject({
      ovh: { serviceName: "012345678901", version: "1.30" },
      access: { cloudAccount: "1e3", requesterId: "1042", users: { "007": { version: 3 } } },
    });
  });

  test.each([
    ["CRLF", CLEAN.replaceAll("\n", "\r\n")],
    ["a byte-order mark", `\ufeff${CLEAN}`],
    ["JSON", JSON.stringify(parse(CLEAN), null, "\t")],
    ["document markers", `---\n${CLEAN}...\n`],
    ["quoted numbers and words for true", CLEAN.replaceAll(" 3 ", ' "3" ').replace("true", "Yes")],
    [
      "anchors and merge keys",
      `x-editor: &editor { clusterRole: edit, version: 9 }\nx-three: &three { version: 3 }\n` +
        CLEAN.replaceAll("clusterRole: edit", "<<: [*three, *editor]").replace(", version: 3", ""),
    ],
  ])("means the same with %s", (_, text) => {
    expect(settings(text)).toEqual(settings(CLEAN));
  });

  test("gives back any text that a YAML writer put in it", async () => {
    await fc.assert(
      fc.property(awkwardText, awkwardText, (key, value) => {
        const data = { [`k${key}`]: [value] };
        expect(new YamlFile(stringify(data), "test").data).toEqual(data);
      }),
      SEED,
    );
  });
});

describe("mistakes", () => {
  test("are all told at once, with line, key, value and remedy", () => {
    const text = `name: Acme
valut: {}
clusters:
  lab:
    kubeconfig: { path: lab.kubeconfig, context: lba }
    access:
      cloudAccount: a/b
      users:
        alice: { clusterrole: edit, namespaces: shop }
        Bob: { clusterRole: edit, clusterWide: true, version: two }
        admin: { clusterRole: edit, clusterWide: true, rotation: overlapp }
        carol:
        carol: { clusterRole: edit, clusterWide: true }
      admin:
`;
    const at = (line, key, message) =>
      expect.stringMatching(new RegExp(`^${line}: (\\S+\\.)?${key}: ${message}`));
    expect(mistakes(text)).toEqual([
      at(1, "name", '"Acme" is not a name .* use lowercase'),
      at(2, "valut", 'is not a known key; did you mean "vault"'),
      at(5, "kubeconfig", '.* has no context "lba"; did you mean "lab"'),
      at(6, "requesterId", "is missing"),
      at(7, "cloudAccount", '"a/b" cannot be one segment'),
      at(9, "namespaces", 'is "shop"; give it a list like .a, b.'),
      at(9, "clusterrole", '.* did you mean "clusterRole"'),
      at(9, "alice", "needs clusterRole or rules"),
      at(10, "version", 'is "two"; give it a number'),
      at(10, "Bob", '"Bob" is not a name'),
      at(11, "rotation", '"overlapp" is not allowed; did you mean "overlap"'),
      at(11, "admin", '"admin" is kept'),
      at(13, "carol", "is given twice"),
      at(14, "admin", "is empty"),
    ]);
  });

  test.each([
    ["a tab", CLEAN.replace("    access", "\taccess"), /^5: is indented with a tab; use spaces/],
    [
      "a non-breaking space",
      CLEAN.replace("access:", "access:\u00a0"),
      /^5: has a non-breaking space/,
    ],
    ["a Markdown fence", `\`\`\`yaml\n${CLEAN}`, /^1: is a Markdown fence/],
    ["bare carriage returns", CLEAN.replaceAll("\n", "\r"), /^1: .* save the file with LF or CRLF/],
    ["curly quotes", CLEAN.replace("edit", "“edit”"), /^9: .*clusterRole: has curly quotes/],
    [
      "two roles in one",
      CLEAN.replace("edit", '"view, edit"'),
      /clusterRole: .* not one role name/,
    ],
    [
      "two verbs in one",
      CLEAN.replace(
        "clusterRole: edit",
        'rules: [{ apiGroups: [""], resources: [pods], verbs: ["get, list"] }]',
      ),
      /verbs.* is not one name/,
    ],
    [
      "a folder for a file",
      "name: a\nclusters: { x: { kubeconfig: { path: . } } }",
      /kubeconfig: .* is a folder/,
    ],
    [
      "a part of a key's name",
      CLEAN.replace("clusterRole: edit", "role: a, clusterRole: edit"),
      /did you mean "clusterRole"/,
    ],
    ["an empty file", "# nothing\n", /has no settings/],
    ["an empty section", "name: a\nclusters:\n", /^2: clusters: is empty; .* delete the key/],
    ["an unclosed bracket", "name: a\nclusters: {\n", /^\d: is not valid YAML/],
    ["two documents", `${CLEAN}---\nname: b\n`, /^11: starts a second document/],
    ["an unquoted star", "name: *.example\n", /^1: name: .* quote text that starts with \*/],
    ["UTF-16", Buffer.from(`\ufeff${CLEAN}`, "utf16le"), /save it as UTF-8/],
    ["a cluster of no kind", "name: a\nclusters: { x: {} }", /^2: clusters.x: needs ovh or/],
    ["a reserved key", "name: a\nclusters: { __proto__: {} }", /^2: .* reserved name/],
    ["a token's marker", "name: ${TfToken[TOKEN.0]}", /^1: name: .* cdktf reserves/],
    [
      "a password in a URL",
      "name: a\nvault: { address: https://u:hush@v }",
      /^(?!.*hush).* password/,
    ],
  ])("%s is named", (_, text, message) => {
    expect(mistakes(text)).toEqual([expect.stringMatching(message)]);
  });

  test("two clusters may not share a Vault path", () => {
    const config = parse(CLEAN);
    config.clusters.twin = config.clusters.shop;
    expect(mistakes(config)).toEqual([expect.stringContaining(`"ovh/1e3/1042" is also shop's`)]);
  });

  test.each([
    ["is missing", undefined, "there is no such file"],
    ["has several contexts", kubeconfig(undefined, ["one", "three"]), "needs a context"],
    ["has no CA", kubeconfig({}), "caData: is needed"],
    ["is broken", "users: [the-admin-token: {", "is not valid YAML"],
  ])("a kubeconfig that %s is named, and never quoted", (_, text, message) => {
    const access = { cloudAccount: "a", requesterId: "b" };
    const config = { name: "a", clusters: { lab: { kubeconfig: { path: "k" }, access } } };
    const told = mistakes(config, text ? { k: text } : {}).join();
    expect(told).toContain(message);
    expect(told).not.toContain("the-admin-token");
  });
});

describe("limits", () => {
  const many = (count, line) => Array.from({ length: count }, (_, i) => line(i)).join("\n");
  const bomb = many(12, (i) => `x-${i + 1}: &a${i + 1} [${Array(9).fill(`*a${i}`)}]`);
  const users = `x-u: &u\n${many(201, (i) => `  u${i}: 1`)}`;

  test.each([
    ["size", `# ${"x".repeat(2 ** 21)}`, "larger than 2 MiB"],
    ["entries", `x-0: [${"1,".repeat(120_000)}]`, "more than 120000 lines and list items"],
    ["aliases", `x-0: &a0 [1]\n${bomb}`, "more than 500000 values"],
    ["depth", "x-0: &loop [*loop]", "nested more than 64 deep"],
    ["clusters", `clusters:\n${many(2001, (i) => `  c${i}: {}`)}`, "the limit is 2000"],
    [
      "users",
      `${users}\nclusters:\n${many(100, (i) => `  c${i}: { access: { users: *u } }`)}`,
      "has 20100 users",
    ],
  ])("%s", (_, text, message) => {
    expect(mistakes(text)).toEqual([expect.stringContaining(message)]);
  });

  const list = (count, item) => `[${many(count, item).replaceAll("\n", ", ")}]`;
  const names = (count) => list(count, (i) => `n${i}`);
  const cluster = (i, rest) => `  c${i}: { ovh: { serviceName: p, region: GRA11 }, ${rest} }`;
  const fleet = (shared, count, rest) =>
    `name: a\nx-s: &s ${shared}\nclusters:\n${many(count, (i) => cluster(i, rest(i)))}`;
  const map = (count) => `{ ${list(count, (i) => `e${i}: *s`).slice(1, -1)} }`;
  const team = (user, count) =>
    fleet(user, 1, () => `access: { cloudAccount: a, requesterId: b, users: ${map(count)} }`);
  const rules = list(100, (i) => `{ apiGroups: [a], resources: [r${i}], verbs: [get] }`);

  test.each([
    ["users", team(`{ clusterRole: edit, namespaces: ${names(200)} }`, 1500)],
    ["users", team(`{ rules: ${rules}, namespaces: ${names(200)} }`, 40)],
    ["createNamespaces", fleet(names(200), 700, () => "access: { createNamespaces: *s }")],
    ["webhooks", fleet("{ image: a }", 100, () => `webhooks: ${map(100)}`)],
    [
      "certificates",
      `x-s: &s { altNames: ${names(99)}, regions: ${names(20)} }\ncertificates: ${map(900)}`,
    ],
  ])("what %s expand to (%#)", (cause, text) => {
    expect(mistakes(text)).toEqual([
      expect.stringMatching(`the limit is 120000. Most come from ${cause}.* split the file`),
    ]);
  });

  test("leave room for as many users as are allowed", () => {
    expect(mistakes(team("{ clusterRole: edit, namespaces: [a, b] }", 12_000))).toEqual([]);
  });
});
