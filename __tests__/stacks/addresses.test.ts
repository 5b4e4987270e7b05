import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { peprDist } from "../support/pepr-dist";
import { addresses, blocks, synthStacks } from "../support/synth";

// A line that changes or leaves addresses.txt makes an upgrade replace something that is live. Do not
// update the file to match: keep the address, or add a `moved` block. New lines are fine.
test("the full example's addresses and instance keys are those that users' states hold", () => {
  const config = parse(readFileSync("keyturn.yaml", "utf8"));
  config.clusters.shop.access.users.ci.version = 2;
  config.clusters.prod.webhooks.policy = { pepr: peprDist() };
  Object.assign(config.clusters.prod.loadBalancerController, { identity: "pod-identity" });

  const lines = Object.entries(synthStacks(config)).flatMap(([stack, json]) =>
    addresses(json).map((address) => {
      const block = blocks(json, address.split(".")[0]).find((each) => each.address === address);
      const keys = /toset\((.*)\)/.exec(block.for_each ?? "")?.[1] ?? "";
      return `${stack} ${address} ${keys}`.trim();
    }),
  );
  expect(lines).toEqual(readFileSync(`${__dirname}/addresses.txt`, "utf8").trim().split("\n"));
});
