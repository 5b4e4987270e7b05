import fc from "fast-check";
import { parse, stringify } from "yaml";
import { entriesOf, sectionOf, selectStacks, stacksOf } from "../../../stacks/catalog";
import { valueAt } from "../../../stacks/config/paths";
import { projectFromYaml } from "../../../stacks/config/project";
import { numbersOf } from "../../../stacks/config/rotations";
import { YamlFile } from "../../../stacks/config/yaml-file";
import { withVersions } from "../../../stacks/edit/versions";
import { mistakes, SEED } from "../../support/synth";

describe("the layout stays", () => {
  const numbers = [
    ["a", "version"],
    ["rotations", "a"],
  ];
  test.each([
    ["a number", "a:  { version:   3 } # note\n", "a:  { version:   7 } # note\n"],
    ["a quoted one", "a:\n  version: '3'\n", "a:\n  version: '7'\n"],
    ["none, in a flow map", "a: {x: [1]}", "a: {x: [1], version: 7}"],
    ["none, in an empty map", "a: {}\n", "a: { version: 7 }\n"],
    [
      "none, after a list and comments",
      "a:\n    x:\n    - 1 # one\n\n# about b\nb: 2\n",
      "a:\n    x:\n    - 1 # one\n    version: 7\n\n# about b\nb: 2\n",
    ],
    [
      "none, after a block of text",
      "a:\n  x: |\n    text\nb: 2",
      "a:\n  x: |\n    text\n  version: 7\nb: 2",
    ],
    [
      "CRLF and a byte-order mark",
      "\ufeffa:\r\n  x: 1\r\n",
      "\ufeffa:\r\n  x: 1\r\n  version: 7\r\n",
    ],
    [
      "JSON",
      '{\n\t"a": {\n\t\t"x": 1\n\t}\n}',
      '{\n\t"a": {\n\t\t"x": 1,\n\t\t"version": 7\n\t}\n}',
    ],
    [
      "an alias",
      "b: &u { x: 1 }\na: *u # same\n",
      "b: &u { x: 1 }\na: *u # same\nrotations: { a: 6 }\n",
    ],
    [
      "a merge",
      "b: &u { version: 2 }\na:\n  <<: *u\n",
      "b: &u { version: 2 }\na:\n  <<: *u\nrotations: { a: 5 }\n",
    ],
    [
      "a merge with its own",
      "b: &u {}\na: { <<: *u, version: 2 }",
      "b: &u {}\na: { <<: *u, version: 7 }",
    ],
    [
      "an anchor that others use",
      "a: &u { x: 1 }\nb: *u\n",
      "a: &u { x: 1 }\nb: *u\nrotations: { a: 6 }\n",
    ],
    ["an anchor that nobody uses", "a: &u { x: 1 }\n", "a: &u { x: 1, version: 7 }\n"],
    [
      "a shared number",
      "a: { version: &v 2 }\nb: *v\nrotations: { a: 1 }",
      "a: { version: &v 2 }\nb: *v\nrotations: { a: 5 }",
    ],
    [
      "one that is shared no more",
      "a: { version: 2 }\nrotations: { a: 4 }",
      "a: { version: 3 }\nrotations: { a: 4 }",
    ],
  ])("%s", (_, before, after) => {
    expect(withVersions(new YamlFile(before, "file"), [{ numbers, to: 7 }]).text).toBe(after);
  });
});

const load = (text) => projectFromYaml(new YamlFile(text, "file"), { dir: "." }).settings;

/** Every version that the constructs are given, by stack, name and key. */
function versions(text) {
  const settings = load(text);
  const all = stacksOf(settings).flatMap((ref) =>
    entriesOf(settings, ref).flatMap(({ name, path }) =>
      Object.entries(valueAt(settings, [...sectionOf(ref), ...path]))
        .filter(([key]) => /^(version|caVersion)$/.test(key))
        .map(([key, value]) => [`${ref.name} ${name} ${key}`, value]),
    ),
  );
  return Object.fromEntries(all);
}

function raise(text, ...subjects) {
  const [settings, now] = [load(text), versions(text)];
  const changes = subjects.map((subject) => {
    const [stack, name, key] = subject.split(" ");
    const [ref] = selectStacks(stacksOf(settings), [stack]);
    const entry = entriesOf(settings, ref).find((each) => each.name === name);
    return { numbers: numbersOf(ref, entry, key), to: now[subject] + 1 };
  });
  return withVersions(new YamlFile(text, "file"), changes).text;
}

const TEAM = `name: acme
x-team: &team
  dave: { clusterRole: edit, namespaces: [shop] }
  erin: { clusterRole: view, namespaces: [shop] }
clusters:
  prod:
    eks: { name: prod, region: eu-west-1 }
    access:
      cloudAccount: a
      requesterId: prod
      users: *team
  staging:
    eks: { name: staging, region: eu-west-1 }
    access:
      cloudAccount: a
      requesterId: staging
      users:
        <<: *team
`;

test("a rotated member of a shared team can still leave it, be demoted, and be rotated with it", () => {
  const rotated = raise(
    TEAM,
    "prod-access dave version",
    "staging-access dave version",
    "staging-access erin version",
  );
  expect(rotated).toBe(
    TEAM.replace("users: *team\n", "$&      rotations: { dave: 1 }\n") +
      "      rotations: { dave: 1, erin: 1 }\n",
  );
  expect(Object.keys(versions(rotated.replace(/ {2}dave: \{ cl.*\n/, ""))).join()).not.toContain(
    "dave",
  );
  expect(load(rotated.replace("edit", "view")).clusters.prod.access.users.dave.clusterRole).toBe(
    "view",
  );
  expect(Object.values(versions(rotated.replace("edit,", "edit, version: 2,")))).toEqual([
    3, 1, 3, 2,
  ]);
});

test("however a file shares its parts, a rotation raises what it names, and writes only numbers", async () => {
  const rules = [
    { apiGroups: [""], apiVersions: ["v1"], resources: ["pods"], operations: ["CREATE"] },
  ];
  const style = fc.record({
    collectionStyle: fc.constantFrom("any", "flow"),
    indent: fc.constantFrom(2, 4),
  });
  const withoutNumbers = (text) =>
    JSON.stringify(parse(text, { merge: true, maxAliasCount: -1 }), (key, value) =>
      /^(rotations|version|caVersion)$/.test(key) ? undefined : value,
    );
  await fc.assert(
    fc.property(fc.iterator(fc.nat(99), { minLength: Infinity }), style, (numbers, layout) => {
      const next = () => numbers.next().value;
      // The writer turns each object that occurs twice into an anchor and aliases.
      const sometimesShared = (make) => {
        let last;
        return () => (last = last && next() % 2 ? last : make());
      };
      const maybe = (key) => (next() % 2 ? { [key]: 1 + (next() % 3) } : {});
      const user = sometimesShared(() => ({
        clusterRole: "view",
        clusterWide: true,
        ...maybe("version"),
      }));
      const users = sometimesShared(() => ({ u: user(), v: user() }));
      const webhook = sometimesShared(() => ({
        image: "a",
        validating: [{ path: "/", rules }],
        ...maybe("caVersion"),
      }));
      const webhooks = sometimesShared(() => ({ w: webhook(), x: webhook() }));
      const controller = sometimesShared(() => maybe("caVersion"));
      const certificate = sometimesShared(() => ({ domain: "example.com", ...maybe("version") }));
      const access = () => ({ cloudAccount: "a", requesterId: `r${count++}`, users: users() });
      let count = 0;
      const cluster = () => ({
        eks: { name: "a", region: "eu-west-1" },
        access: access(),
        webhooks: webhooks(),
        loadBalancerController: controller(),
      });
      const config = {
        name: "a",
        zones: { "example.com": {} },
        certificates: { c: certificate(), d: certificate() },
        clusters: { p: cluster(), q: cluster() },
      };

      const first = stringify(config, layout);
      const expected = versions(first);
      const subjects = Object.keys(expected);
      let text = first;
      for (let round = 0; round < 2; round++) {
        const chosen = subjects.filter(() => next() % 3 === 0);
        chosen.forEach((subject) => expected[subject]++);
        text = raise(text, ...chosen);
      }
      expect([versions(text), withoutNumbers(text)]).toEqual([expected, withoutNumbers(first)]);
      expect(text.match(/[*&]a\d+/g)).toEqual(first.match(/[*&]a\d+/g));
    }),
    { ...SEED, numRuns: 40 },
  );
});

test("a section that is shared whole is counted at the top of the file", () => {
  const shared = TEAM.replace("access:", "access: &access").replace(
    / {6}cloudAccount: a\n {6}requesterId: staging[^]*/,
    "      <<: *access\n      requesterId: staging\n",
  );
  const rotated = raise(shared, "prod-access dave version");
  expect(rotated).toBe(`${shared}rotations:\n  prod-access: { dave: { version: 1 } }\n`);
  expect(Object.values(versions(rotated))).toEqual([2, 1, 1, 1]);
});

test.each([
  [
    `${TEAM}rotations: { prod-acess: {} }`,
    /^19: rotations.prod-acess: is not a stack.*did you mean "prod-access"/,
  ],
  [`${TEAM}rotations: { prod-access: { dave: { caVersion: 1 } } }`, /is not a version of dave/],
  [`${TEAM}      rotations: { dave: -1 }`, /is out of range/],
  [
    `${TEAM}      <<: { rotations: { dave: 1 } }\n      rotations: { erin: 1 }`,
    /^20: .*hides the rotations/,
  ],
])("a count that would be lost is a mistake (%#)", (text, message) => {
  expect(mistakes(text)).toEqual([expect.stringMatching(message)]);
});
