const HIDDEN = "(hidden)";

/** Secrets that can be told by their shape. */
const SHAPES = [
  /-----BEGIN [A-Z ]*PRIVATE KEY-----[^]*?(-----END [A-Z ]*PRIVATE KEY-----|$)/g,
  // Tokens of Kubernetes, EKS, Google and Vault.
  /eyJ[\w-]+\.[\w-]+\.[\w-]*|k8s-aws-v1\.[\w=-]+|ya29\.[\w.-]+|\bhv[sbr]\.[\w-]{20,}/g,
  // A token or a PEM in base64, as a Secret holds it.
  /(ZXlK|LS0tLS1CRUdJTi)[\w+/=]{20,}/g,
  // Pepr's API path, which the API server quotes when a call fails.
  /(?<=\/(mutate|validate)\/)[0-9a-f]{64}/g,
  // The password in a URL.
  /(?<=:\/\/[^\s:/@]*:)[^\s/]+(?=@)/g,
];

const SECRET_VARIABLE = /TOKEN$|SECRET|PASSWORD|PASSPHRASE|CONSUMER_KEY|KEY_DATA$/i;

/** Text from another program, made fit to show. `known` holds secrets that have no shape to go by. */
export function redact(text: string, env: NodeJS.ProcessEnv, known: string[] = []): string {
  const inEnvironment = Object.keys(env)
    .filter((name) => SECRET_VARIABLE.test(name))
    .map((name) => env[name] ?? "");
  // A shorter one would blank ordinary words.
  const values = [...known, ...inEnvironment].filter((value) => value.length >= 8);
  return [...SHAPES, ...values].reduce<string>((rest, each) => rest.replaceAll(each, HIDDEN), text);
}
