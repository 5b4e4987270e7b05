import { z } from "zod";
import { crossChecked, knownAtSynth, text, wholeNumber } from "../core/rules";
import { show } from "../core/validation";
import type { KeyPath, Report } from "../core/validation";
import { checkCertificateOptions } from "../tls/schema";
import { serverKeys, webhookKeys } from "../webhook/schema";
import { readPeprBuild } from "./build";
import type { PeprBuild } from "./build";

export const peprKeys = {
  apiPathVersion: wholeNumber(1)
    .optional()
    .describe("Raise it for a new secret URL path; calls fail while the pods roll"),
};

/** The build in a folder, or else its fault is reported. */
export function checkBuild(dist: string, path: KeyPath, report: Report): PeprBuild | undefined {
  try {
    return readPeprBuild(dist);
  } catch (error) {
    report(path, `${show(dist)} ${(error as Error).message}`);
    return undefined;
  }
}

export const peprModuleSchema = crossChecked(
  z.strictObject({
    ...webhookKeys,
    ...peprKeys,
    image: serverKeys.image,
    dist: knownAtSynth(text()),
  }),
  checkCertificateOptions,
);
