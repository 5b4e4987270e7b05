import { prepareRemoval } from "../../engine";
import type { RemovalReport, RemoveRequest } from "../../engine";
import { isPattern } from "../../stacks/catalog";
import { keyturnCommand } from "../../stacks/command-lines";
import { ambientPlace, pathOf, shownPath } from "../../stacks/config/project";
import { recordPath } from "../../stacks/record/file";
import { conduct, STOP } from "../conduct";
import type { OutputOptions } from "../conduct";
import { note, printJson } from "../terminal";

export type RemoveOptions = OutputOptions & Omit<RemoveRequest, "target">;

export async function remove(target: string, options: RemoveOptions): Promise<void> {
  const present = (reports: RemovalReport[]): string | undefined => {
    if (reports.some(({ error }) => error)) return STOP;
    if (options.forget)
      return isPattern(target)
        ? `Forget ${reports.map(({ stack }) => stack).join(", ")}?`
        : undefined;
    for (const { stack, resources, names, kept } of reports) {
      const lines = [
        ...names.map((name) => `  destroy ${name}`),
        ...kept.map((name) => `  keep    ${name}`),
      ];
      note([`${stack}: ${resources} resources`, ...lines].join("\n"));
    }
    const what = isPattern(target) ? `whatever matches ${target}` : target;
    return `Destroy all of this, and take ${what} out of the file?`;
  };
  const reports = await conduct(
    (context) => prepareRemoval(context, { ...options, target }),
    options,
    present,
  );

  const place = ambientPlace();
  const error =
    reports.flatMap(({ stack, error }) => (error ? `${stack}: ${error}` : [])).join("\n") ||
    undefined;
  const destroyed = reports.filter((report) => report.destroyed).map(({ stack }) => stack);
  const purged = reports.flatMap((report) => report.purged);
  const kept = reports.flatMap((report) => report.kept);
  const forgotten = options.forget ? reports.map(({ stack }) => stack) : [];
  const flags = [
    options.clusterGone && "--cluster-gone",
    options.undeployed && "--undeployed",
    options.clearStrays && "--clear-strays",
  ].flatMap((flag) => flag || []);
  const next =
    error && !reports.some(({ stateLost }) => stateLost)
      ? [
          ...reports.flatMap(({ first }) => first ?? []),
          keyturnCommand(place, "remove", target, ...flags),
        ].join(" && ")
      : undefined;
  if (options.json)
    return printJson({ ok: !error, destroyed, purged, kept, forgotten, error, next });
  if (error) note(error);
  if (purged.length > 0) console.log(`Vault entries purged: ${purged.length}.`);
  if (destroyed.length > 0) console.log(`Destroyed ${destroyed.join(", ")}.`);
  if (forgotten.length > 0) console.log(`Forgot ${forgotten.join(", ")}, and destroyed nothing.`);
  if (!error)
    return console.log(`Commit ${shownPath(pathOf(place))} and ${shownPath(recordPath(place))}.`);
  console.log(
    `The file is unchanged, and what is left may still work.${next ? ` To finish: ${next}` : ""}`,
  );
  if (reports.some(({ clusterLost }) => clusterLost))
    console.log("If the cluster no longer exists, add --cluster-gone.");
}
