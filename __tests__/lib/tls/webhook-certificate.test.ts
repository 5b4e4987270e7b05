import { TlsProvider } from "@cdktf/provider-tls/lib/provider";
import { TerraformVariable, Testing } from "cdktf";
import { WebhookCertificate } from "../../../lib";
import { blocks, synthJson } from "../../support/synth";

const service = { name: "guard", namespace: "policy" };
const build = (props) => (stack) => new WebhookCertificate(stack, "pair", { service, ...props });

test("snapshot", () => {
  expect(Testing.synthScope(build({ hosts: ["10.0.0.7"], caVersion: 2 }))).toMatchSnapshot();
});

test("the leaf renews in its last third, and the CA while a whole leaf still fits", () => {
  const json = synthJson(build({ certificateLifetime: "90d", caLifetime: "400d" }));
  const life = (type) =>
    blocks(json, type).map((c) => [c.validity_period_hours, c.early_renewal_hours]);
  expect(life("tls_locally_signed_cert")).toEqual([[90 * 24, 30 * 24]]);
  expect(life("tls_self_signed_cert")).toEqual([[400 * 24, 90 * 24]]);
});

test("it takes a provider alias, and tokens for the version and the names", () => {
  const json = synthJson((stack) => {
    const { numberValue, stringValue } = new TerraformVariable(stack, "v", {});
    const provider = new TlsProvider(stack, "tls", { alias: "mine" });
    build({ provider, certificateVersion: numberValue, hosts: [stringValue] })(stack);
  });
  const tls = Object.keys(json.resource).filter((type) => type.startsWith("tls_"));
  expect(tls.flatMap((type) => blocks(json, type)).map((r) => r.provider)).toEqual(
    Array(5).fill("tls.mine"),
  );
  expect(blocks(json, "tls_cert_request")[0].dns_names).toContain("${var.v}");
});

test.each([
  [{ service: undefined }, "needs a service or hosts"],
  [{ hosts: ["https://a.example.com"] }, "is not a host"],
  [{ caLifetime: "400d" }, "use at least 17520h"],
  [{ certificateLifetime: "200m" }, "whole number of hours"],
])("refuses %j", (props, message) => {
  expect(() => synthJson(build(props))).toThrow(message);
});
