import { Testing } from "cdktf";
import assert from "node:assert";
import { test } from "node:test";
import { TeamAccess } from "./team-access";

test("each member gets an entry in Vault, and rights in the team's namespace alone", () => {
  const json = Testing.synthScope((scope) => {
    const caData = btoa("-----BEGIN CERTIFICATE-----");
    const cluster = { server: "https://k8s.example.com", caData };
    new TeamAccess(scope, "shop", { team: "shop", members: { alice: 1 }, ...cluster });
  });
  const path = "secret/kubernetes/teams/shop/alice";
  assert(Testing.toHaveResourceWithProperties(json, "vault_generic_secret", { path }));
  assert(!Testing.toHaveResource(json, "kubernetes_cluster_role_binding_v1"));
});
