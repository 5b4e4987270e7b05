import { a, Capability, Log, PeprModule } from "pepr";
import cfg from "./package.json";

const policy = new Capability({ name: "policy", description: "Stamps and guards ConfigMaps" });
const { When } = policy;

When(a.ConfigMap)
  .IsCreated()
  .InNamespace("shop")
  .WithLabel("stamp", "wanted")
  .WithAnnotation("team")
  .Mutate((request) => {
    request.SetAnnotation("example.com/stamp", process.env.STAMP ?? "");
  });

When(a.ConfigMap)
  .IsCreatedOrUpdated()
  .Validate((request) =>
    request.Raw.data?.password ? request.Deny("a password belongs in a Secret") : request.Approve(),
  );

When(a.ConfigMap)
  .IsCreated()
  .InNamespace("shop")
  .Watch((configMap) => Log.info(`saw ${configMap.metadata?.name}`));

new PeprModule(cfg, [policy]);
