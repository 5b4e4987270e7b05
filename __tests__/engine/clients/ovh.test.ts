import { JsonApi } from "../../../engine/clients/json-api";
import { Ovh } from "../../../engine/clients/ovh";
import { OVH_KEYS, ovhApi, useServers } from "../../support/servers";
import { tempFolder } from "../../support/synth";

const servers = useServers();
let url;
beforeAll(async () => void (url = `${await servers.http(ovhApi("the kubeconfig"))}/1.0`));
afterEach(() => jest.restoreAllMocks());

const fetched = async (endpoint, env, files = {}) =>
  new Ovh(endpoint, { HOME: tempFolder(files), ...env }).kubeconfig("p", "k");

test("application keys sign by OVH's clock, and an access token is sent as it is", async () => {
  expect(await fetched(url, OVH_KEYS)).toBe("the kubeconfig");
  const env = { OVH_ENDPOINT: url, OVH_ACCESS_TOKEN: "fake-access-token" };
  expect(await fetched(undefined, env)).toBe("the kubeconfig");
});

test("each key comes from its variable, or else from ovh.conf", async () => {
  const { OVH_APPLICATION_KEY, OVH_APPLICATION_SECRET, OVH_CONSUMER_KEY } = OVH_KEYS;
  const conf = `[default]\nendpoint=${url}\n; A comment\n[${url}]\nconsumer_key=old
application_key=${OVH_APPLICATION_KEY}\napplication_secret = ${OVH_APPLICATION_SECRET}\n`;
  expect(await fetched(undefined, { OVH_CONSUMER_KEY }, { ".ovh.conf": conf })).toBe(
    "the kubeconfig",
  );
});

test("an OAuth2 client signs in at its endpoint's own address", async () => {
  // Those addresses are fixed, so no stand-in can take their place.
  const calls = [];
  jest.spyOn(JsonApi.prototype, "request").mockImplementation(async function (_, path, options) {
    calls.push([this.url + path, options.headers?.authorization ?? String(options.body)]);
    return { status: 200, body: { access_token: "granted", content: "the kubeconfig" } };
  });
  await fetched("ovh-ca", { OVH_CLIENT_ID: "a", OVH_CLIENT_SECRET: "b" });
  expect(calls).toEqual([
    [
      "https://ca.ovh.com/auth/oauth2/token",
      "grant_type=client_credentials&scope=all&client_id=a&client_secret=b",
    ],
    ["https://ca.api.ovh.com/1.0/cloud/project/p/kube/k/kubeconfig", "Bearer granted"],
  ]);
});

test.each([
  [{ ...OVH_KEYS, OVH_APPLICATION_SECRET: "wrong" }, "(Invalid signature of (hidden))"],
  [{}, "one kind of credentials, and has 0"],
  [{ ...OVH_KEYS, OVH_ACCESS_TOKEN: "a" }, "one kind of credentials, and has 2"],
  [{ OVH_CLIENT_ID: "a" }, "takes no OAuth2 client"],
])("bad credentials are explained (%#)", (env, message) =>
  expect(fetched(url, env)).rejects.toThrow(message),
);

test("an unknown endpoint is refused", () =>
  expect(fetched("ovh-mars", {})).rejects.toThrow("use ovh-eu, ovh-ca, ovh-us or a URL"));
