import { createHash } from "node:crypto";

/** What stands in the recorded fixtures for every private key, signature and Pepr API path. */
export const FAKE_KEY = "-----BEGIN PRIVATE KEY-----\nZmFrZQ==\n-----END PRIVATE KEY-----\n";
export const FAKE_SIGNATURE = "fake";
export const FAKE_API_PATH = "0123456789abcdef".repeat(4);

/** The group is the line break, which is indented inside YAML and escaped inside JSON. */
const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY-----((?:\\+n|\s)+)[^]*?-----END [A-Z ]*-----/g;
/** The header and the claims stay, since keyturn reads an account's uid from them. */
const TOKEN = /(eyJ[\w-]+\.eyJ[\w-]+\.)[\w-]+/g;
const BASE64 = /[A-Za-z0-9+/]{40,}={0,2}/g;

const sha256 = (text) => createHash("sha256").update(text).digest("hex");

/** The pairs for `faker` that replace an API path, and its checksum on the pods. */
export const apiPathFakes = (real) => [
  [real, FAKE_API_PATH],
  [sha256(real), sha256(FAKE_API_PATH)],
];

/** A function that fakes the keys and tokens in a text, and these `[real, fake]` pairs, in base64 too. */
export function faker(pairs) {
  const fake = (text) =>
    pairs
      .reduce((result, [real, neutral]) => result.replaceAll(real, neutral), text)
      .replace(PRIVATE_KEY, (_, lineBreak) => FAKE_KEY.trim().replaceAll("\n", lineBreak))
      .replace(TOKEN, `$1${FAKE_SIGNATURE}`)
      .replace(BASE64, (encoded) => {
        const decoded = Buffer.from(encoded, "base64").toString("latin1");
        const faked = fake(decoded);
        return faked === decoded ? encoded : btoa(faked);
      });
  return fake;
}
