import type { YAMLError } from "yaml";
import type { LocatedProblem } from "./errors";

/** Marks of pasted or converted text. The parser would misread each, or blame another line. */
const PASTED: [RegExp, string][] = [
  [/\r(?!\n|$)/, "ends lines with a bare carriage return; save the file with LF or CRLF"],
  [/^\ufeff?```/m, "is a Markdown fence; delete the line"],
  [/^( *|[^\n#"']*:)\u00a0/m, "has a non-breaking space; retype the spaces on this line"],
];

const REMEDIES: Partial<Record<YAMLError["code"], string>> = {
  TAB_AS_INDENT: "is indented with a tab; use spaces",
  MULTIPLE_DOCS: 'starts a second document; remove the "---" and join the two',
};

const GENERAL_REMEDY = "check the indentation, and quote text that has special characters";

/** A problem of a file that holds secrets. Any key or value may be one, so only fixed words stay. */
export function withoutQuotes({ line, message }: LocatedProblem): LocatedProblem {
  const fixed = [...PASTED.map(([, words]) => words), ...Object.values(REMEDIES)];
  return {
    line,
    path: [],
    message: fixed.includes(message) ? message : `is not valid YAML; ${GENERAL_REMEDY}`,
  };
}

export function pastingProblems(text: string): LocatedProblem[] {
  return PASTED.flatMap(([pattern, message]) => {
    const index = text.search(pattern);
    return index < 0 ? [] : { line: text.slice(0, index).split("\n").length, path: [], message };
  });
}

/** The parser's complaints: one for each line, in our words. */
export function syntaxProblems(
  faults: YAMLError[],
  lineAt: (offset: number) => number,
): LocatedProblem[] {
  // A tab upsets every line after it, so the rest would only mislead.
  const tabs = faults.filter(({ code }) => code === "TAB_AS_INDENT");
  const byLine = (tabs.length > 0 ? tabs : faults).toReversed().map(({ code, pos, message }) => {
    const line = lineAt(pos[0]);
    const fault = `is not valid YAML (${message.split(": ")[0]}); ${GENERAL_REMEDY}`;
    return [line, { line, path: [], message: REMEDIES[code] ?? fault }] as const;
  });
  return [...new Map(byLine).values()];
}
