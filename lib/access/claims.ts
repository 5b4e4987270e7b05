import { TerraformElement, TerraformLocal } from "cdktf";
import type { TerraformProvider } from "cdktf";
import type { Construct } from "constructs";
import { addressOf, expr, toJson } from "../core/expression";
import { PlainResource } from "../core/plain-resource";
import type { Account } from "./account";

const CLAIM = "vault_generic_endpoint";

/** The one key of an entry that is claimed and not yet written. It holds the access namespace. */
export const CLAIMED_KEY = "claimed_by";

export interface ClaimsProps {
  readonly mount: string;
  /** Below the mount. */
  readonly folder: string;
  readonly namespace: string;
  readonly provider?: TerraformProvider;
}

/**
 * Keeps entries off Vault paths that are taken. An entry's own write overwrites whatever is there, so a
 * first one goes before it, with `cas = 0`, which Vault refuses on a path that has any version.
 *
 * One element writes all claims, as a construct for each would add a sixth to a large synth.
 */
export class Claims extends TerraformElement {
  /** Keeps the folder of the first deploy. */
  readonly firstFolder: PlainResource<object>;
  private readonly claims: Record<string, object> = {};
  private readonly shared: Record<"prefix" | "moved" | "body", string>;

  constructor(
    scope: Construct,
    id: string,
    private readonly props: ClaimsProps,
  ) {
    super(scope, id);
    const prefix = expr`${`${props.mount}/data/${props.folder}`}`;
    const meta = { lifecycle: { ignoreChanges: ["input"] } };
    this.firstFolder = new PlainResource(this, "Folder", "terraform_data", { input: prefix }, meta);
    const body = toJson({ options: { cas: 0 }, data: { [CLAIMED_KEY]: props.namespace } });
    const local = (name: string, value: unknown): string =>
      `local.${new TerraformLocal(this, name, value).friendlyUniqueId}`;
    this.shared = {
      prefix: local("Prefix", prefix),
      moved: local("Moved", expr`${this.firstFolder}.input != ${prefix}`),
      body: local("Body", body),
    };
  }

  /**
   * Claims a holder's path, and returns the address that their entry must wait for. `first` is the
   * account that they have at every version. An entry that is adopted, or was deployed with no claim,
   * is theirs already: only an anchor that is created here gets the mark, and none gains it later.
   */
  add(key: string, first: Account, adopted: boolean): string {
    const { anchor, serviceAccount } = first;
    if (!adopted) anchor.addOverride("triggers_replace", "claimed");
    anchor.lifecycle = { ignoreChanges: ["triggers_replace"] };
    const { prefix, moved, body } = this.shared;
    this.claims[anchor.friendlyUniqueId] = {
      provider: this.props.provider?.fqn,
      count: `\${${addressOf(anchor)}.triggers_replace != null || ${moved} ? 1 : 0}`,
      // A holder's name has only letters, digits, "-" and ".".
      path: `\${${prefix}}/${key}`,
      data_json: `\${${body}}`,
      disable_read: true,
      disable_delete: true,
      depends_on: [addressOf(serviceAccount)],
      // Writing it again would fail on the holder's own entry.
      lifecycle: { ignore_changes: ["data_json"] },
    };
    return `${CLAIM}.${anchor.friendlyUniqueId}`;
  }

  override toTerraform(): object {
    return Object.keys(this.claims).length > 0 ? { resource: { [CLAIM]: this.claims } } : {};
  }
}
