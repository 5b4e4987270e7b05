import { z } from "zod";
import { matching, text, wholeNumber } from "../../lib/core/rules";

/** The name of a cluster or certificate in the file, which becomes part of a folder's name. */
export const entryName = matching(
  /^[a-z0-9][a-z0-9_.-]{0,62}$/,
  'is not usable as a name; use up to 63 lowercase letters, digits, "-", "_" or "."',
);

export const httpUrl = text(
  matching(/^https?:\/\/[^\s/]\S*$/, "is not a URL; start it with https://"),
).refine(
  (url) => !/^https?:\/\/[^/]*@/.test(url),
  "holds a user or password; remove it, and give credentials in the environment",
);

/** How many rotations are added to a version, by name. */
export const rotationCounts = z.record(z.string(), wholeNumber(0));
