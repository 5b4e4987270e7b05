import { TerraformBackend, TerraformRemoteState } from "cdktf";
import type { Construct } from "constructs";
import { literals } from "../../lib/core/expression";
import type { StateLocation } from "./location";

/** Whether state must be encrypted, or is on its way to or from being so. */
export type Encryption = "enforced" | "starting" | "ending";

const CIPHER = "method.aes_gcm.keyturn";
const PLAIN = "method.unencrypted.keyturn";

function encryptionBlock(mode: Encryption): object {
  const methods = {
    enforced: { method: CIPHER, enforced: true },
    starting: { method: CIPHER, fallback: { method: PLAIN } },
    ending: { method: PLAIN, fallback: { method: CIPHER } },
  }[mode];
  return {
    key_provider: { pbkdf2: { keyturn: { passphrase: "${var.state_passphrase}" } } },
    method: {
      aes_gcm: { keyturn: { keys: "${key_provider.pbkdf2.keyturn}" } },
      ...(mode !== "enforced" && { unencrypted: { keyturn: {} } }),
    },
    state: methods,
    plan: methods,
    remote_state_data_sources: { default: { method: CIPHER } },
  };
}

/** The Terraform JSON that selects a state. Terraform reads a backend's arguments as plain text. */
export function stateConfiguration(location: StateLocation, mode?: Encryption): object {
  const { type, config, encrypted } = location;
  const backend = type === "cloud" ? { cloud: config } : { backend: { [type]: config } };
  if (!encrypted && !mode) return { terraform: backend };
  return {
    terraform: { ...backend, encryption: encryptionBlock(mode ?? "enforced") },
    variable: { state_passphrase: { type: "string", sensitive: true } },
  };
}

/** Reads another stack's outputs. */
export class StackOutputs extends TerraformRemoteState {
  constructor(scope: Construct, id: string, { type, config }: StateLocation) {
    const workspaces = { name: (config.workspaces as { name?: string } | undefined)?.name };
    const [backend, args] =
      type === "cloud" ? ["remote", { ...config, workspaces }] : [type, config];
    super(scope, id, backend, literals(args as object));
  }
}

export class StateBackend extends TerraformBackend {
  constructor(
    scope: Construct,
    private readonly location: StateLocation,
  ) {
    super(scope, "backend", location.type);
  }

  getRemoteStateDataSource(scope: Construct, id: string): TerraformRemoteState {
    return new StackOutputs(scope, id, this.location);
  }

  override toTerraform(): object {
    return stateConfiguration(this.location);
  }
}
