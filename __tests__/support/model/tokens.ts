import { setTimeout as sleep } from "node:timers/promises";

/** How long the API server remembers that a token signed in, and a little more. */
const CACHE_MS = 11_000;

function claimsOf(token) {
  const claims = JSON.parse(Buffer.from(token.split(".")[1], "base64url").toString());
  const legacy = (key) => claims[`kubernetes.io/serviceaccount/${key}`];
  return {
    account: claims.sub.split(":").at(-1),
    uid: legacy("service-account.uid") ?? claims["kubernetes.io"].serviceaccount.uid,
    secret: legacy("secret.name"),
  };
}

/** Every token that a project has ever been seen to have, and which of them a command has called dead. */
export class Tokens {
  seen = new Map();

  constructor(readonly world) {}

  get all() {
    return [...this.seen.values()];
  }

  /** Reads Vault and the token Secrets. */
  async gather() {
    const { world } = this;
    const [accounts, secrets] = await Promise.all(
      ["serviceaccounts", "secrets"].map((plural) => world.list(world.at(plural))),
    );
    const entries = await Promise.all(
      Object.keys(world.file.highest).map((name) => world.vault.read(`${world.folder}/${name}`)),
    );
    const found = [
      ...entries.map((entry) => entry?.token),
      ...secrets.map(({ data }) => data?.token && atob(data.token)),
    ];
    for (const token of found.filter((each) => each && !this.seen.has(each))) {
      const claims = claimsOf(token);
      this.seen.set(token, { token, ...claims, holder: claims.account.replace(/-v\d+$/, "") });
    }
    for (const each of this.all) {
      const account = accounts.find(({ metadata }) => metadata.uid === each.uid)?.metadata;
      const hasSecret =
        !each.secret || secrets.some(({ metadata }) => metadata.name === each.secret);
      each.version ??= Number(account?.annotations?.["keyturn.dev/version"] ?? 0);
      each.backed = !!account && hasSecret;
    }
  }

  /** Of the tokens from before the command that has just ended. */
  callDead(by, isDead) {
    for (const each of this.all.filter(isDead)) each.dead ??= { by, at: Date.now() };
  }

  /**
   * A dead token whose account and Secret are gone may sign in until the cache forgets it. It is tried
   * again after later steps, so only the last look need wait.
   */
  async expectDeadRefused({ last = false } = {}) {
    for (const { token, account, version, backed, dead } of this.all.filter((each) => each.dead)) {
      const isCached = () => !backed && Date.now() - dead.at < CACHE_MS;
      const signsIn = async () => (await this.world.cluster.signIn(token)) !== 401;
      while (last && isCached() && (await signsIn())) await sleep(500);
      if (!isCached() && (await signsIn()))
        throw new Error(`${account}'s token of version ${version} signs in after "${dead.by}"`);
    }
  }
}
