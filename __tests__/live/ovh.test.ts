import { Workspace } from "../../sandbox/workspace";
import { applyAndSettle, useSandbox } from "../support/live";
import { standIn } from "../support/ovh";

const live = useSandbox();

test("the cluster and its pools are destroyed only on request", async () => {
  const workspace = new Workspace(live.sandbox);
  const synth = async (more) => {
    const ovh = { serviceName: "project", region: "GRA11", nodePools: { old }, ...more };
    return standIn(
      await workspace.synth("shop-cluster", { name: "a", clusters: { shop: { ovh } } }),
    );
  };
  const [old, next] = [{ flavor: "b3-8" }, { flavor: "b3-16" }];
  const stopped = async (more) =>
    expect((await synth(more)).changes()).rejects.toThrow("cannot be destroyed");

  await applyAndSettle(await synth());
  await stopped({ nodePools: { old: next } });
  await stopped({ nodePools: { renamed: old } });
  await stopped({ region: "SBG5" });
  await expect((await synth()).destroy()).rejects.toThrow("cannot be destroyed");

  await applyAndSettle(await synth({ nodePools: { old, next } }));
  await stopped({ nodePools: {}, allowDestroyPools: ["old"] });
  const removal = await synth({ nodePools: { next }, allowDestroyPools: ["old"] });
  expect(await applyAndSettle(removal)).toContain("0 added, 0 changed, 2 destroyed");

  const failing = await synth({ nodePools: { next, big: { flavor: "sold-out" } } });
  await expect(failing.apply()).rejects.toThrow("node pool big in status ERROR");
  expect(await (await synth({ allowDestroy: true })).destroy()).toContain("Destroy complete");
});
