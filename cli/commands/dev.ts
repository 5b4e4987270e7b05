import { mkdirSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { describeChanges } from "../../engine/terraform/plan-text";
import { readPeprBuild } from "../../lib/pepr/build";
import { matching, pick, stacksOf } from "../../stacks/catalog";
import type { ClusterStackRef } from "../../stacks/catalog";
import { InputError, messageOf } from "../../stacks/config/errors";
import { ambientPlace, loadProject } from "../../stacks/config/project";
import type { Project } from "../../stacks/config/project";
import type { WebhookEntry } from "../../stacks/config/webhook-schema";
import { makePrivateFolder } from "../../stacks/folders";
import { updateRecord } from "../../stacks/record/update";
import { ambientContext, interruptible } from "../conduct";
import { watchCommand, watchModule } from "../dev/changes";
import { DevDeployment } from "../dev/deployment";
import { bindAddressFor } from "../dev/local-server";
import { DevSession } from "../dev/session";
import { confirm, note } from "../terminal";

export interface DevOptions {
  readonly yes?: boolean;
  readonly watch?: string[];
  readonly bind?: string;
}

function select(project: Project, stack: string, name: string): [ClusterStackRef, WebhookEntry] {
  const refs = stacksOf(project.settings).flatMap((ref) => (ref.kind === "webhooks" ? ref : []));
  const webhooks = matching("webhooks stack", stack, refs).flatMap((ref) =>
    Object.entries(ref.cluster.webhooks ?? {}).map(([key, entry]) => ({ name: key, ref, entry })),
  );
  const stacks = webhooks.flatMap((each) => (each.name === name ? each.ref.name : []));
  if (stacks.length > 1)
    throw new InputError(`${name} is in ${stacks.join(", ")}; name one of those stacks.`);
  const { ref, entry } = pick("webhook", name, webhooks);
  return [ref, entry];
}

export async function dev(
  stack: string,
  name: string,
  command: string[],
  options: DevOptions,
): Promise<void> {
  const project = loadProject(ambientPlace());
  const [ref, entry] = select(project, stack, name);
  if (!entry.dev)
    throw new InputError(`${name} is not in development mode; give it dev: { host, port }.`);
  if (entry.pepr === undefined && command.length === 0) {
    throw new InputError(
      `Give the command that serves ${name}: keyturn dev ${ref.name} ${name} -- <command>`,
    );
  }
  updateRecord(project);

  const deployment = new DevDeployment(ambientContext(), project, ref, name);
  const { host, port } = entry.dev;
  await interruptible(async ({ signal }) => {
    note(describeChanges(await deployment.preview()));
    const question = `Send the admission requests of the cluster ${ref.clusterName} to ${host}:${port}?`;
    await confirm(question, options.yes, signal);
    signal?.throwIfAborted();
  });

  const folder = join(makePrivateFolder(project, "dev"), `${ref.name}.${name}`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const listening = { host: options.bind ?? bindAddressFor(host), port };
  const session = new DevSession({ deployment, entry, command, listening, folder });
  const changed = (): void => {
    try {
      if (entry.pepr !== undefined) readPeprBuild(entry.pepr);
      session.restart();
    } catch (error) {
      note(`${entry.pepr} ${messageOf(error)}`);
    }
  };
  const folders = (options.watch ?? [project.dir]).map((path) => resolve(path));
  const stopWatching =
    entry.pepr !== undefined && !options.watch
      ? watchModule(entry.pepr, changed)
      : watchCommand(folders, changed);
  try {
    await session.run();
  } finally {
    await stopWatching();
    rmSync(folder, { recursive: true, force: true });
  }
}
