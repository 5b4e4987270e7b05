import { randomUUID } from "node:crypto";
import {
  closeSync,
  constants,
  fstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { hostname } from "node:os";
import { basename, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { tryLock } from "fs-native-extensions";
import { shownPath } from "../../stacks/config/project";
import type { StateLocation } from "../../stacks/state/location";
import { lockSecondsOf } from "../context";
import type { Context } from "../context";
import { Locked } from "../locks";
import { once } from "../once";
import type { Hold } from "../operation";

/** Terraform's own lock on a local state, held by keyturn. */
export interface StateLock {
  readonly path: string;
  /** The open state, whose lock this is. */
  readonly file: number;
  release(): void;
}

/** Only on Linux is this lock known to exclude Terraform's, and its library has no build for musl. */
const canLock = once(() => {
  try {
    return process.platform === "linux" && typeof tryLock === "function";
  } catch {
    return false;
  }
});

/** Terraform deletes a state that it made and never wrote to, so the locked file may be gone. */
function openLocked(path: string): number | undefined {
  const file = openSync(path, constants.O_RDWR | constants.O_CREAT);
  if (tryLock(file) && statSync(path, { throwIfNoEntry: false })?.ino === fstatSync(file).ino)
    return file;
  return void closeSync(file);
}

function holderIn(infoFile: string): string {
  try {
    const { Who, Created } = JSON.parse(readFileSync(infoFile, "utf8")) as Record<string, string>;
    return ` by ${Who} since ${Created}`;
  } catch {
    return "";
  }
}

/** Resolves to nothing where only Terraform can lock or read the state. */
export async function lockState(
  context: Context,
  { type, encrypted, place: path }: StateLocation,
  hold: Hold,
): Promise<StateLock | undefined> {
  if (type !== "local" || encrypted || !canLock()) return undefined;
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const infoFile = join(dirname(path), `.${basename(path).replace(/^\./, "")}.lock.info`);
  const deadline = Date.now() + lockSecondsOf(context) * 1000;
  const isNew = !statSync(path, { throwIfNoEntry: false });
  let opened: number | undefined;
  while ((opened = openLocked(path)) === undefined) {
    if (Date.now() > deadline)
      throw new Locked(
        `The state lock on ${shownPath(path)} is held${holderIn(infoFile)}. Try again when that run has ended.`,
      );
    await sleep(100, undefined, { signal: context.signal });
  }
  const file = opened;
  const release = once(() => {
    rmSync(infoFile, { force: true });
    if (isNew && fstatSync(file).size === 0) rmSync(path, { force: true });
    closeSync(file);
  });
  hold(release);
  // Terraform shows this to whoever finds the state locked.
  const who = { Who: `${context.env.USER ?? "keyturn"}@${hostname()}`, Created: new Date() };
  writeFileSync(
    infoFile,
    JSON.stringify({ ID: randomUUID(), Operation: "keyturn", Path: path, ...who }),
  );
  return { path, file, release };
}
