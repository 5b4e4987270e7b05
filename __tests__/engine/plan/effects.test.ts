import { effectsOf } from "../../../engine/plan/effects";
import { addressesIn, joinViews } from "../../../engine/views";
import { recordedPlan, recordedStack } from "../../support/recorded";
import { CA_DATA } from "../../support/synth";

const STACKS = ["lab-access", "lab-webhooks", "lab-load-balancer", "certificates"];

const change = (action, resource, more = {}) => ({
  ...{ action, resource, address: resource, type: resource.split(".")[0] },
  ...more,
});
const told = (views, changes) =>
  effectsOf(views, changes).map(({ type, text }) => `${type}: ${text}`);
const managed = ({ state }) => [...state.addresses].filter((each) => !each.startsWith("data."));
const find = (stack, pattern) => managed(stack).find((address) => pattern.test(address));

const user = (name, keys) => ["lab-access", ({ users }) => Object.assign(users[name], keys)];
const webhook = (name, keys) => [
  "lab-webhooks",
  ({ webhooks }) => Object.assign(webhooks[name], keys),
];
const controller = (keys) => [
  "lab-load-balancer",
  (file) => Object.assign(file.loadBalancerController, keys),
];
const site = (keys) => [
  "certificates",
  ({ certificates }) => Object.assign(certificates.site, keys),
];

test.each([
  ["alice-rotates", user("alice", { version: 2 }), ["rotate: alice rotates 1 → 2"]],
  ["ci-rotates", user("ci", { version: 3 }), ["rotate: ci rotates 2 → 3"]],
  ["audit-rotates", user("audit", { version: 2 }), ["rotate: audit rotates 1 → 2"]],
  [
    "alice-rotates-with-new-role",
    user("alice", { version: 2, clusterRole: "view" }),
    [
      "gain: alice: +view in default",
      "loss: alice: -edit in default",
      "rotate: alice rotates 1 → 2",
    ],
  ],
  [
    "logs-rotates-with-new-rules",
    user("logs", { version: 2, rules: [{ apiGroups: [""], resources: ["pods"], verbs: ["get"] }] }),
    [
      "loss: logs: -{get, list: pods, pods/log} in default",
      "loss: logs is left with {get: pods} in default",
      "rotate: logs rotates 1 → 2",
    ],
  ],
  ["guard-ca", webhook("guard", { caVersion: 2 }), ["rotate: guard's CA rotates 1 → 2"]],
  [
    "guard-certificate-with-new-image",
    webhook("guard", { certificateVersion: 2 }),
    [
      "rotate: guard's certificate rotates 1 → 2",
      "change: guard's Deployment is updated at spec.template.spec.container.image",
    ],
  ],
  [
    "policy-api-path",
    webhook("policy", { apiPathVersion: 2 }),
    ["rotate: policy's API path rotates 1 → 2"],
  ],
  [
    "controller-certificate-with-new-values",
    controller({ certificateVersion: 2 }),
    [
      "rotate: controller's certificate rotates 1 → 2",
      "change: controller's Helm release is updated at values",
    ],
  ],
  [
    "site-rotates-with-new-ttl",
    site({ version: 2 }),
    [
      "rotate: site rotates 1 → 2",
      "change: the validation record of example.com (123456789012) is updated at ttl",
    ],
  ],
])("Terraform's plan %s", (plan, [stack, edit], lines) => {
  expect(told(recordedStack(stack, edit), recordedPlan(plan))).toEqual(lines);
});

test.each(STACKS)("in %s, no change of any resource goes untold", (name) => {
  const stack = recordedStack(name);
  const wanted = stack.things.flatMap(({ resources }) => addressesIn(resources));
  const changes = [...managed(stack), ...wanted, "acme_widget.new", "output.vault_paths"].flatMap(
    (address) =>
      ["create", "update", "replace", "delete", "import", "forget"].map((action) =>
        change(action, address),
      ),
  );
  const sides = [stack, recordedStack(name, undefined, /./), joinViews([], stack.state)];
  for (const views of sides)
    expect(changes.filter((each) => effectsOf(views, [each]).length === 0)).toEqual([]);
  expect(effectsOf(stack, [])).toEqual([]);
});

test("a new user's rights come first, and the bookkeeping goes with them", () => {
  const erin = { clusterRole: "cluster-admin", clusterWide: true };
  const stack = recordedStack("lab-access", ({ users }) => Object.assign(users, { erin }));
  const changes = [
    change("update", "kubernetes_config_map_v1.access_Ledger_Versions_53D921A6"),
    ...addressesIn(stack.thing("erin").resources).map((address) => change("create", address)),
    change("update", "output.vault_paths"),
  ];
  expect(told(stack, changes)).toEqual(["gain: erin: +cluster-admin", "add: erin is added"]);
});

test("a user who has left loses the rights that the state has", () => {
  const stack = recordedStack("lab-access", ({ users }) => delete users.logs);
  const changes = managed(stack).filter((address) => address.includes("user-logs_"));
  expect(
    told(
      stack,
      changes.map((address) => change("delete", address)),
    ),
  ).toEqual([
    "loss: logs: -{get, list: pods, pods/log} in default",
    "remove: logs is removed, and the token dies",
  ]);
});

test("an entry that moves is a gain for the readers of its new place", () => {
  const stack = recordedStack("lab-access", ({ access }) => (access.requesterId = "req-2"));
  expect(told(stack, [change("replace", find(stack, /secret\.access_user-alice_Entry/))])).toEqual([
    "gain: alice's token goes to the readers of secret/aws/retail/req-2/ instead of secret/aws/retail/req-1/ in Vault",
  ]);
});

test("so is another server in the kubeconfigs, for that server", () => {
  const elsewhere = { server: "https://other.example.com", caData: CA_DATA };
  const stack = recordedStack("lab-access", ({ access }) => Object.assign(access, elsewhere));
  expect(told(stack, [change("update", find(stack, /secret\.access_user-alice_Entry/))])).toEqual([
    "gain: alice's kubeconfig sends the token to another server, or trusts another CA",
  ]);
});

test("a new stack's pins share a line, and one that is replaced is named", () => {
  const [cluster, name] = ["terraform_data.keyturn_cluster", "terraform_data.access_Name_57D8B08D"];
  const changes = [change("create", cluster), change("create", name), change("replace", cluster)];
  expect(told({ things: [], departed: [] }, changes)).toEqual([
    "add: the pins that guard the stack are recorded",
    "change: the cluster pin is destroyed and made anew",
  ]);
});

test("a role that was changed by hand is reset", () => {
  const stack = recordedStack("lab-access");
  const role = change("update", find(stack, /user-logs_in-default_Role/), {
    drift: "was changed: rules",
  });
  expect(told(stack, [role])).toEqual([
    "drift: drift: logs's Role (in default) was changed: rules, and is updated, which resets it to {get, list: pods, pods/log} in default",
  ]);
});

test("drift says what the deploy gives back", () => {
  const stack = recordedStack("lab-access");
  const binding = change("create", find(stack, /user-alice_in-default_Binding/), {
    drift: "was deleted",
  });
  expect(told(stack, [binding])).toEqual([
    "drift: drift: alice's RoleBinding (in default) was deleted, and is created, which restores +edit in default",
  ]);
});

test("drift in a webhook's role does not hide an edit of it", () => {
  const stack = recordedStack("lab-webhooks");
  const role = change("update", find(stack, /^kubernetes_cluster_role_v1/), {
    drift: "was changed: rule",
  });
  expect(effectsOf(stack, [role]).map(({ type }) => type)).toEqual(["gain", "drift"]);
});

test("a certificate that is made anew at the same version renews", () => {
  const changes = recordedPlan("guard-certificate").filter(
    ({ type }) => !["tls_private_key", "terraform_data", "tls_cert_request"].includes(type),
  );
  expect(told(recordedStack("lab-webhooks"), changes)).toEqual([
    "renew: guard's certificate renews",
  ]);
});

test("so does an expiring token", () => {
  const changes = recordedPlan("audit-rotates").filter(({ resource }) =>
    resource.includes("_Expiring_"),
  );
  expect(told(recordedStack("lab-access"), changes)).toEqual(["renew: audit's token renews"]);
});

test.each([
  [
    change("replace", "ovh_cloud_project_kube.cluster_Cluster_BE3E9383"),
    "remove: the OVH cluster is destroyed and made anew, with all that runs on it",
  ],
  [
    change("update", "ovh_cloud_project_kube_nodepool.cluster_pool-main_461A94B7", {
      paths: ["max_nodes"],
    }),
    "change: the node pool main is updated at max_nodes",
  ],
  [
    change("delete", "serviceaccount acme-access/old", { type: "serviceaccount" }),
    "remove: the stray serviceaccount acme-access/old is deleted, and its token dies",
  ],
  [change("update", "output.kube_id"), "change: the output kube_id changes"],
  [change("update", "acme_widget.blue"), "change: the acme_widget blue is updated"],
])("what belongs to nobody is told by itself (%#)", (planned, line) => {
  expect(told({ things: [], departed: [] }, [planned])).toEqual([line]);
});
