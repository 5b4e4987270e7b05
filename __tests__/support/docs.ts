import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { CHECKOUT } from "../../sandbox/workspace";

export const PAGES = [
  "README.md",
  ...readdirSync(join(CHECKOUT, "docs")).map((name) => `docs/${name}`),
].map((page) => ({ page, text: readFileSync(join(CHECKOUT, page), "utf8") }));

/** The fenced blocks of a language in all of the docs. */
export const docBlocks = (language) =>
  PAGES.flatMap(({ page, text }) =>
    [...text.matchAll(new RegExp(`^\`\`\`${language}\n([^]*?)^\`\`\``, "gm"))].map(([, code]) => ({
      page,
      code,
    })),
  );
