import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { kindOf } from "../../engine/kinds";
import { fileTarget } from "../../engine/target";
import { changesInJson } from "../../engine/terraform/plan-json";
import { State } from "../../engine/terraform/state";
import { joinViews } from "../../engine/views";
import { entriesOf, selectStacks, stacksOf } from "../../stacks/catalog";
import { checkSettings } from "../../stacks/config/project";

/** What the released version deployed, for the rules that need no server. */

export const RECORDED = join(__dirname, "..", "fixtures", "recorded");
export const recordedText = (name) => readFileSync(join(RECORDED, name), "utf8");
const recordedJson = (name) => JSON.parse(recordedText(name));

export const recordedPlan = (name) =>
  changesInJson({ resource_changes: recordedJson(`plans/${name}.json`) });

/** A stack's views, after `edit` has changed the file's data, and without the addresses that `lost` matches. */
export function recordedStack(stack, edit = () => undefined, lost = /^$/) {
  const config = parse(recordedText("keyturn.yaml"));
  edit({ ...config.clusters.lab, ...config, users: config.clusters.lab.access.users });
  const { value: settings, problems } = checkSettings(config, RECORDED);
  expect(problems).toBeUndefined();
  const [ref] = selectStacks(stacksOf(settings), [stack]);
  const project = { dir: RECORDED, settings };
  const target = fileTarget({ env: {} }, project, ref);
  const json = recordedJson(`${stack}.state.json`);
  const resources = json.resources.filter(({ type, name }) => !lost.test(`${type}.${name}`));
  const state = new State(JSON.stringify({ ...json, resources }));
  const views = joinViews(target.wanted(), state);
  const thing = (name, kind) =>
    views.things.find((each) => each.name === name && (!kind || each.kind === kind));
  return { ...views, project, ref, target, state, thing, entries: entriesOf(settings, ref) };
}

const COLLECTIONS = {
  serviceaccounts: "serviceAccounts",
  mutatingwebhookconfigurations: "mutating",
  validatingwebhookconfigurations: "validating",
};

/** The recording has these only in the state. Here they have all rolled out. */
function recordedDeployments() {
  const state = new State(recordedText("lab-webhooks.state.json"));
  return state.instances("kubernetes_deployment_v1").map(({ attributes: { metadata, spec } }) => {
    const [replicas, pod] = [Number(spec[0].replicas), spec[0].template[0]];
    const volumes = pod.spec[0].volume.map(({ secret }) => ({
      secret: { secretName: secret[0].secret_name },
    }));
    const counts = { replicas, updatedReplicas: replicas, readyReplicas: replicas };
    return {
      metadata: { ...metadata[0], generation: 1 },
      spec: { replicas, template: { metadata: pod.metadata[0], spec: { volumes } } },
      status: { observedGeneration: 1, ...counts },
    };
  });
}

/** The same for the roles and bindings, with the three roles that every cluster has. */
export function recordedRbac() {
  const state = new State(recordedText("lab-access.state.json"));
  const objects = (type) =>
    state.instances(`kubernetes_${type}_v1`).map(({ attributes }) => ({
      metadata: {
        ...attributes.metadata[0],
        namespace: attributes.metadata[0].namespace || undefined,
      },
      roleRef: attributes.role_ref?.[0],
      subjects: attributes.subject,
      rules: attributes.rule?.map(({ api_groups, resources, verbs }) => ({
        apiGroups: api_groups,
        resources,
        verbs,
      })),
    }));
  const role = (name, resources, verbs) => ({
    metadata: { name },
    rules: [{ apiGroups: ["*"], resources, verbs }],
  });
  return {
    roles: objects("role"),
    rolebindings: objects("role_binding"),
    clusterrolebindings: objects("cluster_role_binding"),
    clusterroles: [
      role("view", ["pods"], ["get"]),
      role("edit", ["pods", "secrets"], ["get", "create"]),
      role("cluster-admin", ["*"], ["*"]),
    ],
  };
}

/** The findings for a thing against the recorded cluster and Vault, after `drift` has changed those. */
export async function findingsOf(thing, drift = () => undefined) {
  const [cluster, vault] = ["cluster.json", "vault.json"].map(recordedJson);
  // The recording has the tokens' Secrets only in the state.
  const tokens = new State(recordedText("lab-access.state.json")).instances("kubernetes_secret_v1");
  cluster.secrets.push(...tokens.map(({ attributes }) => ({ metadata: attributes.metadata[0] })));
  cluster.deployments = recordedDeployments();
  Object.assign(cluster, recordedRbac());
  drift({ ...cluster, vault });
  const objects = async (_, path) => {
    const [, namespace, plural] = /(?:namespaces\/(.+))?\/(\w+)$/.exec(path);
    const items = cluster[COLLECTIONS[plural] ?? plural].filter(
      ({ metadata }) => metadata.namespace === namespace,
    );
    return new Map(items.map((item) => [item.metadata.name, item]));
  };
  const object = async (_, path) =>
    (await objects(_, path.replace(/\/[^/]+$/, ""))).get(path.split("/").at(-1));
  const list = async (_, path) => cluster[path.split("/").at(-1)];
  const read = async (path) => vault[path];
  const systems = { objects, object, list, share: (_, make) => make(), vault: () => ({ read }) };
  const real = await kindOf(thing).observe(thing, systems, false);
  return kindOf(thing)
    .compare(thing, real, { deploy: "DEPLOY", rotate: "ROTATE" })
    .flatMap(({ findings }) => findings.map(({ problem, remedy }) => `${problem}: ${remedy}`));
}
