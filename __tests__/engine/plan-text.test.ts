import { changesIn } from "../../engine/terraform/plan-text";

const plan = (summary) => `Note: Objects have changed outside of Terraform
  # vault_generic_secret.drifted has changed

Terraform will perform the following actions:

  # data.helm_template.later will be read during apply
  # (config refers to values not yet known)
  # tls_private_key.a_B-c["v1-ca1"] (deposed object 1a2b) will be destroyed
  # kubernetes_secret_v1.token will be replaced due to changes in replace_triggered_by
  # helm_release.one will be updated in-place
          # kubernetes_secret_v1.in_a_value will be created
  # aws_route53_record.gone will no longer be managed by Terraform, but will not be destroyed

Plan: ${summary}.`;

test("each resource's heading is a change", () => {
  const changes = changesIn(plan("1 to add, 1 to change, 2 to destroy"));
  expect(changes.map(({ action, address }) => `${action.slice(0, 14)} ${address}`)).toEqual([
    'delete tls_private_key.a_B-c["v1-ca1"]',
    "replace kubernetes_secret_v1.token",
    "update helm_release.one",
    "will no longer aws_route53_record.gone",
  ]);
  expect(changesIn("No changes.")).toEqual([]);
});

test("a change that was not understood stops everything", () => {
  expect(() => changesIn(plan("1 to add, 1 to change, 3 to destroy"))).toThrow("but it says");
});
