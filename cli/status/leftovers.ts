import { vaultPathsIn } from "../deployed";
import type { State } from "../terraform/state";
import type { Row } from "./rows";

/** What has left the file and still lives, among the addresses that nothing in it claims. */
export function leftovers(stack: string, state: State, others: string[]): Row[] {
  type Leaf = { dns_names: string[] | null };
  const found = [
    ...vaultPathsIn(state, others).map((path) => ["token", path.split("/").at(-1), path] as const),
    ...state
      .instances<{ arn: string; domain_name: string }>("aws_acm_certificate", others)
      .map(({ attributes }) => ["acm", attributes.domain_name, attributes.arn] as const),
    ...state.instances<Leaf>("tls_cert_request", others).map(({ address, attributes }) => {
      const host = attributes.dns_names?.find((name) => name.endsWith(".svc"));
      return ["certificate", host?.split(".")[0], host ?? address] as const;
    }),
  ];
  return found.map(([kind, name, location]) => ({
    ...{ stack, name, kind, location },
    status: "removed",
    detail: `the next deploy deletes ${location}`,
  }));
}
