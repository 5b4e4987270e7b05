export function numbered<T>(
  prefix: string,
  count: number,
  make: (name: string) => T,
): Record<string, T> {
  const names = Array.from({ length: count }, (_, index) => `${prefix}${index}`);
  return Object.fromEntries(names.map((name) => [name, make(name)]));
}

export function manyCertificates(count: number, names: number): object {
  const certificates = numbered("site", count, (site) => ({
    domain: `${site}.example.com`,
    altNames: Object.values(numbered("n", names - 1, (name) => `${name}.${site}.example.com`)),
    regions: ["eu-west-1"],
  }));
  return { name: "acme", zones: { "example.com": { id: "Z1" } }, certificates };
}

export function editor(): object {
  return { clusterRole: "edit", namespaces: ["default"], version: 1 };
}

export function fleet(clusters: number, users: number, reach: object): object {
  const access = (requesterId: string): object => ({
    cloudAccount: "retail",
    requesterId,
    users: numbered("u", users, editor),
  });
  return {
    name: "acme",
    clusters: numbered("c", clusters, (name) => ({
      ...structuredClone(reach),
      access: access(name),
    })),
  };
}
