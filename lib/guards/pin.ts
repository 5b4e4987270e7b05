import type { Construct } from "constructs";
import { addressOf, expr, literal } from "../core/expression";
import type { Expression } from "../core/expression";
import { PlainResource } from "../core/plain-resource";

/** What can be pinned, and what a refusal says would come of another one. */
export const PINS = {
  cluster: "The old credentials would live on there",
  vault: "The old entries would be left with dead tokens",
  name: "Every token would be replaced",
  project: "Another project with this name keeps its state here, and would lose what it deployed",
  account: "The old certificate would be left behind",
};

export type PinKind = keyof typeof PINS;

/** A pin as the state has it, from which the commands read it. */
export interface Pinned {
  readonly pin: PinKind;
  readonly id: string;
  /** The provider configuration that leads to it, if not the default one. */
  readonly provider?: string | null;
  /** Where `id` is read. A pin for another place starts afresh. */
  readonly at?: string | null;
}

export interface PinProps extends Omit<Pinned, "id"> {
  readonly id: string | Expression;
  /** The way through, if it is not to replace the pin. */
  readonly remedy?: string;
}

export function pinFault(pin: PinKind, pinned: string, found: string): string {
  return `This stack was deployed with the ${pin} ${pinned}, and now has ${found}. ${PINS[pin]}.`;
}

/** Keeps an identity from the first deploy, and stops every plan in which it is another. */
export class Pin extends PlainResource<object> {
  constructor(scope: Construct, id: string, { remedy, ...input }: PinProps) {
    super(scope, id, "terraform_data", {
      input: expr`${input}`,
      triggers_replace: input.at ? expr`${input.at}` : undefined,
    });
    const fault = pinFault(input.pin, `${expr`self.input.id`}`, `${expr`${input.id}`}`);
    const accept = `If that is meant, run keyturn deploy --accept ${input.pin}, or give Terraform -replace=${addressOf(this)}`;
    const postcondition = {
      condition: expr`self.input.id == ${input.id}`.toString(),
      errorMessage: literal(`${fault} ${remedy ?? accept}.`),
    };
    this.lifecycle = { ignoreChanges: ["input.id"], postcondition: [postcondition] };
  }
}
