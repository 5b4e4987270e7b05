import { Construct } from "constructs";
import { ScopedAccess } from "keyturn";
import type { AccessUser } from "keyturn";

export interface TeamAccessProps {
  readonly team: string;
  readonly server: string;
  readonly caData: string;
  /** Each member's version. */
  readonly members: Record<string, number>;
}

/** A construct of your own on top of keyturn's: every member may edit the team's namespace. */
export class TeamAccess extends Construct {
  readonly vaultPaths: Record<string, string>;

  constructor(scope: Construct, id: string, { team, server, caData, members }: TeamAccessProps) {
    super(scope, id);
    const users = Object.entries(members).map<[string, AccessUser]>(([name, version]) => [
      name,
      { clusterRole: "edit", namespaces: [team], version },
    ]);
    this.vaultPaths = new ScopedAccess(this, "access", {
      name: team,
      server,
      caData,
      cloudAccount: "teams",
      requesterId: team,
      users: Object.fromEntries(users),
    }).vaultPaths;
  }
}
