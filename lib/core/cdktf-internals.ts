import {
  DefaultTokenResolver,
  StringConcat,
  TerraformElement,
  TerraformStack,
  Tokenization,
} from "cdktf";
import type { IResolveContext, TerraformDataSource, TerraformResource } from "cdktf";
import { addCustomSynthesis } from "cdktf/lib/synthesize/synthesizer";
import { deepMerge } from "cdktf/lib/util";
import { Construct } from "constructs";
import { join } from "node:path";

/** All that keyturn relies on and cdktf does not promise. Check each against a new version of cdktf. */

/** A token inside text: a string's marker, or the unlikely number that stands for a number. */
const TOKEN_IN_TEXT = /(\$\{TfToken\[[\w:.-]+\]\}|-\d\.\d+e\+289)/;

/** Plain text at the even places, and tokens at the odd ones. */
export function splitAtTokens(text: string): string[] {
  return text.split(TOKEN_IN_TEXT);
}

/** Whether text holds the marker of a string, a list or a map. */
export function hasTokenMarker(text: string): boolean {
  return text.includes("{TfToken[");
}

/** A list's token is a list whose one item is the marker. */
export function isListToken(list: unknown[]): boolean {
  if (list.length !== 1) return false;
  return typeof list[0] === "string"
    ? list[0].startsWith("#{TfToken[")
    : typeof list[0] === "number" && Tokenization.reverseNumberList([list[0]]) !== undefined;
}

/** A map's token is a map whose key is the marker. */
export function isMapToken(map: Record<string, unknown>): boolean {
  return Object.keys(map)[0]?.startsWith("&{TfToken[") ?? false;
}

/** Whether a token is being resolved inside an expression, which has opened the `${` already. */
export function isInsideExpression(context: IResolveContext): boolean {
  return context.suppressBraces ?? false;
}

/** Resolves a token as if it stood alone, so that a reference keeps its `${}` and differs from text. */
export function resolveAlone(token: unknown, context: IResolveContext): unknown {
  const { suppressBraces } = context;
  context.suppressBraces = false;
  const resolved: unknown = context.resolve(token);
  context.suppressBraces = suppressBraces;
  return resolved;
}

/** Only resources can be moved, and so only they have this method. */
export function isDataSource(element: TerraformResource | TerraformDataSource): boolean {
  return !("hasResourceMove" in element);
}

/** A scope for stacks that are read and never written. An `App` would make folders as soon as it exists. */
export function detachedRoot(): Construct {
  return new Construct(undefined as never, "");
}

/** Calls `write` at synth, with the folder in which Terraform will run the construct's stack. */
export function onSynthesize(construct: Construct, write: (stackFolder: string) => void): void {
  addCustomSynthesis(construct, {
    onSynthesize: ({ outdir, manifest }) =>
      write(join(outdir, manifest.forStack(TerraformStack.of(construct)).workingDirectory)),
  });
}

/**
 * Adds plain data to a stack's JSON, under the key that Terraform ignores. As an element's own fragment,
 * it would be searched for tokens three times, which adds a sixth to a large synth.
 */
export function addComment(stack: TerraformStack, key: string, produce: () => unknown): void {
  const toTerraform = stack.toTerraform.bind(stack) as () => { "//"?: object };
  stack.toTerraform = () => {
    const json = toTerraform();
    return { ...json, "//": { ...json["//"], [key]: produce() } };
  };
}

/** Skips the pass that resolves every token once more. Only for a stack that refers to no other. */
export function skipCrossStackSearch(stack: TerraformStack): void {
  stack.prepareStack = () => undefined;
}

/**
 * cdktf resolves each element's fragment, and then searches all of them for tokens once more, which is a
 * fifth of a large synth. This leaves it only the stack's own part. The stack can be synthesized once.
 */
export function resolveOnlyOnce(stack: TerraformStack): void {
  const toTerraform = stack.toTerraform.bind(stack) as () => object;
  const options = { scope: stack, resolver: new DefaultTokenResolver(new StringConcat()) };
  stack.toTerraform = () => {
    const json = {};
    for (const element of stack.node.findAll().filter(TerraformElement.isTerraformElement)) {
      deepMerge(json, Tokenization.resolve(element.toTerraform(), options));
      element.toTerraform = () => ({});
    }
    const { "//": comment, ...own } = toTerraform() as { "//": object };
    return { ...(deepMerge(json, own) as object), "//": comment };
  };
}

/**
 * cdktf captures a full stack trace for every token and nested block, and has no switch for it. That is
 * a third of a large synth. Thrown errors keep their own traces. The work must be synchronous.
 */
export function withoutStackTraces<T>(work: () => T): T {
  const capture = Reflect.get(Error, "captureStackTrace");
  Error.captureStackTrace = () => undefined;
  try {
    return work();
  } finally {
    Error.captureStackTrace = capture;
  }
}
