import { ACM } from "@aws-sdk/client-acm";
import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { TerraformOutput } from "cdktf";
import { DnsValidatedCertificate } from "../../lib";
import { PlainResource } from "../../lib/core/plain-resource";
import { serve } from "../../sandbox/servers/http";
import { MOTO_ACCOUNT } from "../../sandbox/servers/moto";
import { Workspace } from "../../sandbox/workspace";
import {
  certificatesOf,
  hostedZone,
  motoClient,
  recordedMoto,
  recordsAskedBy,
} from "../support/aws";
import { faults, json, statuses } from "../support/commands";
import { applyAndSettle, ownApp, useSandbox } from "../support/live";

const live = useSandbox(recordedMoto);
const regions = ["us-east-1"];
const issued = (domain, region, roleArn) => certificatesOf(live.moto, domain, region, roleArn);

/** The names whose records were ever deleted from a zone. */
async function deletedFrom(zone) {
  const changes = (await live.requests()).filter(({ url }) => url.includes(`${zone.id}/rrset`));
  const deletion = /<Action>DELETE<\/Action>.*?<Name>_\w+\.(.*?)\.?<\/Name>/g;
  return changes.flatMap(({ body }) => [...(body ?? "").matchAll(deletion)].map((m) => m[1]));
}

function project(zones, workspace = new Workspace(live.sandbox)) {
  return (certificates, more = {}) =>
    workspace.synth("certificates", { name: "acme", zones: { ...zones, ...more }, certificates });
}

test.concurrent("under a create_before_destroy consumer, needed records never go", async () => {
  const zone = await hostedZone(live.moto, "cbd.test");
  const app = ownApp(live.sandbox);
  const synth = (domain, altNames, more = {}) =>
    app((stack) => {
      new AwsProvider(stack, "aws", { region: "us-east-1" });
      const id = new PlainResource(stack, "zone", "terraform_data", { input: zone.id });
      const zones = { "cbd.test": { id: id.getStringAttribute("output") } };
      const { arn } = new DnsValidatedCertificate(stack, "site", {
        domain,
        altNames,
        zones,
        ...more,
      });
      const lifecycle = { createBeforeDestroy: true };
      new PlainResource(
        stack,
        "consumer",
        "terraform_data",
        { triggers_replace: arn },
        { lifecycle },
      );
      new TerraformOutput(stack, "arn", { value: arn });
    });
  const seen = new Set();
  const reissues = async (terraform) => {
    const log = await applyAndSettle(terraform);
    const [certificate, ...others] = await issued("cbd.test");
    expect(others).toEqual([]);
    expect(certificate.Status).toBe("ISSUED");
    expect(await terraform.outputs()).toEqual({ arn: certificate.CertificateArn });
    expect(await zone.records()).toEqual(recordsAskedBy([certificate]));
    expect(seen).not.toContain(certificate.CertificateArn);
    const retired = log.search(/aws_acm_certificate\.\S+.*: Destroying/);
    if (seen.size > 0) expect(retired).toBeGreaterThan(log.indexOf("consumer: Creation complete"));
    seen.add(certificate.CertificateArn);
    return certificate;
  };

  const [apex, wild, a, b] = ["cbd.test", "*.cbd.test", "a.cbd.test", "b.cbd.test"];
  await reissues(synth(apex, [wild, a]));
  await reissues(synth(apex, [wild, a, b]));
  await reissues(synth(apex, [wild, b]));
  await reissues(synth(b, [wild, apex]));
  expect(await synth("B.cbd.test.", [apex, b, wild]).changes()).toEqual([]);

  const raised = synth(b, [wild, apex], { version: 2 });
  const anchor = (await raised.changes()).find(({ address }) => address.includes("Anchor"));
  await raised.apply([`-target=${anchor.address}`]);
  await reissues(raised);
  const exportable = await reissues(synth(b, [wild, apex], { version: 2, export: true }));
  expect(exportable.Options.Export).toBe("ENABLED");
  expect(await deletedFrom(zone)).toEqual([a]);
});

test.concurrent("a shared record lives until its last certificate is gone", async () => {
  const zone = await hostedZone(live.moto, "shared.test");
  const synth = project({ "shared.test": {} });
  const first = { domain: "shared.test", regions: ["us-east-1", "eu-west-1"] };
  // The same account by another way, whose provider is needed again after the certificate has left.
  const roleArn = `arn:aws:iam::${MOTO_ACCOUNT}:role/certificates`;
  const second = { domain: "*.shared.test", regions, roleArn };

  for (const certificates of [{ first, second }, { second }, { first, second }, { first }]) {
    await applyAndSettle(await synth(certificates));
    const all = await issued("shared.test");
    expect(all).toHaveLength(Object.keys(certificates).length);
    expect(await issued("shared.test", "eu-west-1")).toHaveLength(certificates.first ? 1 : 0);
    expect(await zone.records()).toEqual(recordsAskedBy(all));
  }
  expect(await deletedFrom(zone)).toEqual([]);
  await applyAndSettle(await synth({}));
  expect([await zone.records(), await issued("shared.test")]).toEqual([[], []]);
});

test.concurrent("zones: most specific, in another account, external, and a wrong id", async () => {
  const roleArn = "arn:aws:iam::210987654321:role/dns";
  const VPC = { VPCId: "vpc-1", VPCRegion: "us-east-1" };
  const hidden = await hostedZone(live.moto, "zones.test", {
    VPC,
    HostedZoneConfig: { PrivateZone: true, Comment: "private" },
  });
  const top = await hostedZone(live.moto, "zones.test");
  const dev = await hostedZone(live.moto, "dev.zones.test", { roleArn });
  const synth = project({
    "zones.test": {},
    "dev.zones.test": { id: dev.id, roleArn },
    "elsewhere.test": { external: true },
  });
  const tags = { note: 'a "${b}" \\ %{c}' };
  const altNames = ["api.dev.zones.test", "www.elsewhere.test", "www.zones.test"];
  const site = { domain: "zones.test", altNames, regions, tags, wait: true };

  const elsewhere = await synth({ site: { ...site, accountId: "999999999999" } });
  await expect(elsewhere.apply()).rejects.toThrow("AWS account ID not allowed");
  const wrongZone = await synth({ site }, { "zones.test": { id: hidden.id } });
  await expect(wrongZone.apply()).rejects.toThrow(/is not the public zone\s+zones.test/);
  expect(await issued("zones.test")).toEqual([]);

  const terraform = await synth({ site });
  await applyAndSettle(terraform);
  const [certificate] = await issued("zones.test");
  const expectRecords = async (ttl) => {
    const asked = (part) => recordsAskedBy([certificate], ttl).filter((line) => part.test(line));
    expect(await top.records()).toEqual(asked(/^_\w+\.(www\.)?zones/));
    expect(await dev.records()).toEqual(asked(/api\.dev/));
  };
  await expectRecords(300);
  expect(certificate.Tags).toEqual([{ Key: "note", Value: tags.note }]);
  const [name, , value] = recordsAskedBy([certificate])
    .find((line) => line.includes("elsewhere"))
    .split(" ");
  expect(await terraform.outputs()).toEqual({
    arns_site: { "us-east-1": certificate.CertificateArn },
    external_records: { site: [{ name, type: "CNAME", value }] },
  });

  const log = await applyAndSettle(await synth({ site: { ...site, ttl: 60 } }));
  expect(log).toContain("0 added, 3 changed, 0 destroyed");
  await expectRecords(60);

  await top.change("DELETE", (await top.cnames())[0]);
  await terraform.destroy();
  expect([await top.records(), await dev.records(), await issued("zones.test")]).toEqual([
    [],
    [],
    [],
  ]);
});

test.concurrent("someone else's record is not taken over, unless it is imported", async () => {
  const zone = await hostedZone(live.moto, "theirs.test");
  const site = { domain: "theirs.test", regions };
  const owner = project({ "theirs.test": { id: zone.id } });
  const synth = project({ "theirs.test": { id: zone.id } });
  await applyAndSettle(await owner({ site }));
  const [record] = await zone.cnames();

  await expect((await synth({ site })).apply()).rejects.toThrow("already exists");
  await applyAndSettle(await synth({ site: { ...site, createRecords: false } }));

  // A handover: the owner lets go, and the other stack imports.
  await applyAndSettle(await owner({ site: { ...site, existingRecords: ["theirs.test"] } }));
  const terraform = await synth({ site });
  const address = `aws_route53_record.dns_validation_theirs_test["${MOTO_ACCOUNT}"]`;
  await terraform.run(["import", address, `${zone.id}_${record.Name}_CNAME`]);
  expect(await terraform.changes()).toEqual([]);
  expect([await zone.cnames(), await deletedFrom(zone)]).toEqual([[record], []]);
});

test.concurrent(
  "rotate reissues one certificate, and verify catches what is broken by hand",
  async () => {
    const zone = await hostedZone(live.moto, "days.test");
    const workspace = new Workspace(live.sandbox);
    const site = { domain: "site.days.test", regions };
    const other = { domain: "other.days.test", regions };
    const synth = project({ "days.test": {} }, workspace);
    await (await synth({ site, other })).apply();
    const arns = async () => (await json(workspace, "status")).rows.map(({ location }) => location);
    const [before, untouched] = await arns();

    await synth({ site: { ...site, altNames: ["www.days.test"] }, other });
    expect((await json(workspace, "rotate certificates site --apply --yes")).error).toContain(
      "site gets other names",
    );
    await synth({ site: { ...site, regions: [...regions, "eu-west-1"] }, other });
    expect(await statuses(workspace)).toEqual(["site pending", "other ok"]);
    expect((await json(workspace, "rotate certificates site --apply --yes")).error).toContain(
      "site is new in eu-west-1",
    );
    await synth({ site, other: { ...other, version: 2 } });
    expect(await json(workspace, "rotate certificates site --apply --yes")).toMatchObject({
      exitCode: 0,
    });
    const [after, still] = await arns();
    expect([after === before, still]).toEqual([false, untouched]);
    const pending = await workspace.stack("certificates").changes();
    expect(pending.filter(({ address }) => /(certificate-|guard_)site/.test(address))).toEqual([]);
    expect(await workspace.stack("certificates").outputs()).toMatchObject({
      arns_site: { "us-east-1": after },
      arns_other: { "us-east-1": still },
    });
    expect((await issued("days.test")).map((c) => c.CertificateArn).sort()).toEqual(
      [after, still].sort(),
    );
    expect(await faults(workspace)).toEqual({
      other: expect.stringContaining("and 2 in the file"),
    });
    await synth({ site: { ...site, version: 2 }, other });
    expect([await faults(workspace), await deletedFrom(zone)]).toEqual([{}, []]);

    // ACM refuses to delete a certificate that is in use, and that still needs its record.
    const env = { AWS_ENDPOINT_URL_ACM: await acmWithUsers(new Set(), { refuses: true }) };
    expect(await json(workspace, "remove certificates --yes", { env })).toMatchObject({
      exitCode: 1,
      error: expect.stringContaining("every DNS record stays: is in use"),
    });
    expect([await faults(workspace), await deletedFrom(zone)]).toEqual([{}, []]);

    await zone.change(
      "DELETE",
      (await zone.cnames()).find(({ Name }) => Name.includes("site")),
    );
    await new ACM(motoClient(live.moto)).deleteCertificate({ CertificateArn: still });
    expect(await faults(workspace)).toEqual({
      site: expect.stringContaining(
        "is missing, so renewal would fail: run keyturn deploy certificates",
      ),
      other: expect.stringContaining("is gone"),
    });
    expect(await json(workspace, "status")).toMatchObject({
      exitCode: 0,
      rows: [{ status: "ok" }, { status: "pending", detail: expect.stringContaining("is gone") }],
    });
    expect(await json(workspace, "remove certificates --yes")).toMatchObject({ exitCode: 0 });
    expect([await zone.records(), await issued("days.test")]).toEqual([[], []]);
  },
);

/** moto's ACM, which also says that a load balancer uses the certificates in `used`. */
function acmWithUsers(used, { refuses = false } = {}) {
  return serve(live.sandbox, async ({ headers }, body) => {
    if (refuses && headers["x-amz-target"].endsWith("DeleteCertificate"))
      return { status: 400, body: { __type: "ResourceInUseException", message: "is in use" } };
    const passed = ["authorization", "content-type", "x-amz-target", "x-amz-security-token"];
    const answer = await fetch(live.moto, {
      method: "POST",
      headers: passed.flatMap((name) => (headers[name] ? [[name, headers[name]]] : [])),
      body,
    });
    const json = JSON.parse((await answer.text()) || "{}");
    if (used.has(json.Certificate?.CertificateArn)) json.Certificate.InUseBy = ["the-balancer"];
    return { status: answer.status, body: json };
  });
}

test.concurrent("a certificate in use stays, with its records", async () => {
  const used = new Set();
  const env = { AWS_ENDPOINT_URL_ACM: await acmWithUsers(used) };
  const roleArn = "arn:aws:iam::432109876543:role/certificates";
  const zone = await hostedZone(live.moto, "used.test", { roleArn });
  const workspace = new Workspace(live.sandbox, env);
  const synthAll = project({ "used.test": { id: zone.id } }, workspace);
  const synth = (site) => synthAll(site ? { "my.site": site } : {});
  const site = {
    domain: "used.test",
    altNames: ["www.used.test"],
    regions: [...regions, "eu-west-1"],
    roleArn,
    wait: false,
  };
  await (await synth(site)).apply();
  const [{ CertificateArn }] = await issued("used.test", "eu-west-1", roleArn);
  used.add(CertificateArn);
  for (const command of ["rotate certificates my.site --apply", "remove certificates"]) {
    expect(await json(workspace, `${command} --yes`)).toMatchObject({
      exitCode: 1,
      error: expect.stringContaining("is in use by the-balancer"),
    });
  }

  for (const edited of [{ ...site, regions }, { ...site, altNames: [] }, undefined]) {
    await expect((await synth(edited)).apply()).rejects.toThrow(/in\s+use\s+by\s+the-balancer/);
    expect(await issued("used.test", "eu-west-1", roleArn)).toMatchObject([{ CertificateArn }]);
    expect(await deletedFrom(zone)).toEqual([]);
  }

  used.clear();
  await applyAndSettle(await synth());
  expect([await zone.records(), await issued("used.test", "eu-west-1", roleArn)]).toEqual([[], []]);
});

test.concurrent("remove deletes each certificate in its own account", async () => {
  const roleArn = "arn:aws:iam::321098765432:role/certificates";
  const zone = await hostedZone(live.moto, "away.test");
  const workspace = new Workspace(live.sandbox);
  const synth = project(
    { "away.test": { id: zone.id, roleArn: `arn:aws:iam::${MOTO_ACCOUNT}:role/dns` } },
    workspace,
  );
  const site = { domain: "away.test", regions };
  await (await synth({ site: { ...site, roleArn, version: 2 } })).apply();
  // Neither another account nor a lower version gets past a plan.
  await expect((await synth({ site })).apply()).rejects.toThrow(
    /^(?=.*the\s+account\s+321098765432)(?=.*certificates.site.version\s+comes\s+to\s+1)/s,
  );
  const [{ CertificateArn }] = await issued("away.test", undefined, roleArn);
  expect((await json(workspace, "remove certificates --yes")).exitCode).toBe(0);

  const requests = await live.requests();
  const lastOf = (text, url = "") =>
    requests.findLastIndex((each) => each.body?.includes(text) && each.url.includes(url));
  expect(lastOf(CertificateArn)).toBeLessThan(lastOf("<Action>DELETE</Action>", zone.id));
  expect([await zone.records(), await issued("away.test", undefined, roleArn)]).toEqual([[], []]);
});
