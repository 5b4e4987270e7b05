import type { X509Certificate } from "node:crypto";
import { generationOf } from "../../../lib/tls/facts";
import type { State } from "../../terraform/state";
import type { Kind, Recorded } from "../kind";
import { compareCa, compareCertificate, lifeOf } from "./compare";
import { caVersionsIn, certificatesIn, observeWebhook } from "./observe";
import type { RealWebhook } from "./observe";

type Held = X509Certificate | undefined;

/** Each serving certificate that a CA of keyturn's has signed, with that CA. */
function leavesIn(state: State): (Recorded<"certificate", Held> & { signer: Held })[] {
  type Leaf = { cert_pem: string; ca_cert_pem: string };
  return state.instances<Leaf>("tls_locally_signed_cert").flatMap(({ address, attributes }) => {
    const [leaf, signer] = [attributes.cert_pem, attributes.ca_cert_pem].map(
      (pem) => certificatesIn(pem)[0],
    );
    const caVersion = generationOf(leaf?.issuer);
    if (caVersion === undefined) return [];
    const [host, service, namespace] =
      /([^:.]+)\.([^.]+)\.svc\b/.exec(leaf?.subjectAltName ?? "") ?? [];
    const named = { name: service ?? address, location: host, ...lifeOf(leaf) };
    return {
      ...named,
      resources: { issuer: [address] },
      facts: { caVersion, namespace },
      held: leaf,
      signer,
    };
  });
}

/** A webhook's key and serving certificate. Nothing revokes one but distrusting its CA. */
export const certificate: Kind<"certificate", Held, RealWebhook> = {
  revokes: false,
  recorded: leavesIn,
  observe: (thing, systems) => observeWebhook(thing, systems),
  compare: (...args) => compareCertificate(...args),
  step: () => ({ by: 1 }),
  hiddenEdit({ name, facts: { caVersion: to }, recorded }) {
    const from = recorded[0]?.facts.caVersion ?? to;
    return from === to ? undefined : `${name}'s caVersion goes from ${from} to ${to}`;
  },
};

/** A webhook's CA. A bundle holds three generations, so it takes a step of three to distrust one at once. */
export const ca: Kind<"ca", Held, RealWebhook> = {
  title: "CA",
  revokes: true,
  recorded: (state) =>
    leavesIn(state).map(({ resources, facts, signer, location }) => ({
      ...{ resources, facts, location, ...lifeOf(signer) },
      version: facts.caVersion,
      held: signer,
    })),
  observe: (thing, systems) => observeWebhook(thing, systems),
  compare: (...args) => compareCa(...args),
  step: (_, revoke) => ({ by: revoke ? 3 : 1, leaves: "is still trusted" }),
  async lags(thing, systems) {
    const real = await observeWebhook(thing, systems);
    return !!real && caVersionsIn(real).some((version) => version < (thing.deployed ?? 0));
  },
};
