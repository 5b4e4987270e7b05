import { z } from "zod";
import { crossChecked, named, text } from "../../lib/core/rules";
import { under } from "../../lib/core/validation";
import type { Report } from "../../lib/core/validation";
import { checkBuild, peprKeys } from "../../lib/pepr/schema";
import { checkCertificateOptions } from "../../lib/tls/schema";
import { checkServer, serverKeys, webhookKeys, webhookName } from "../../lib/webhook/schema";
import { resolvePath } from "./paths";
import type { Folder } from "./paths";

function entryKeys(dir: Folder) {
  return z.strictObject({
    pepr: text()
      .overwrite((path) => (dir === null ? path : resolvePath(dir, path)))
      .optional()
      .describe("The dist folder of pepr build; or give image"),
    ...serverKeys,
    ...peprKeys,
    ...webhookKeys,
  });
}

export type WebhookEntry = z.output<ReturnType<typeof entryKeys>>;

/** Checks an entry, and returns the name that its objects will have. */
function checkEntry(
  dir: Folder,
  key: string,
  entry: WebhookEntry,
  report: Report,
): string | undefined {
  const refuse = (keys: object, reason: string): void =>
    Object.keys(keys)
      .filter((each) => each !== "image" && Reflect.get(entry, each) !== undefined)
      .forEach((each) => report([each], `${reason}; remove it`));

  checkCertificateOptions(entry, report);
  if (entry.pepr === undefined) {
    refuse(peprKeys, "is only for a Pepr module");
    checkServer(entry, report);
    return key;
  }
  refuse(serverKeys, "comes from the Pepr module's build");
  return dir === null ? undefined : checkBuild(entry.pepr, ["pepr"], report)?.name;
}

export function webhooksSchema(dir: Folder): z.ZodType<Record<string, WebhookEntry>> {
  return crossChecked(named(webhookName, entryKeys(dir)), (webhooks, report) => {
    const owners = new Map<string | undefined, string>();
    for (const [key, entry] of Object.entries(webhooks).filter(([, entry]) => entry)) {
      const name = checkEntry(dir, key, entry, under([key], report));
      const other = name && owners.get(name);
      if (other)
        report([key], `would be named ${name}, like ${other}; rename one, or its Pepr uuid`);
      owners.set(name, key);
    }
  });
}
