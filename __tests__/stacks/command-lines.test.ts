import { execaSync } from "execa";
import fc from "fast-check";
import { keyturnCommand } from "../../stacks/command-lines";
import { SEED } from "../support/synth";

test("a shell reads a printed command as it was meant, with its file", async () => {
  const word = fc.string({ unit: fc.constantFrom(..."a-. '\"\\$`~*;&#{!é"), minLength: 1 });
  await fc.assert(
    fc.property(word, word, (file, name) => {
      const echo = `keyturn() { printf '%s\\n' "$KEYTURN_CONFIG" "$@"; }`;
      const script = `${echo}; ${keyturnCommand({ file }, "rotate", name)}`;
      const { stdout } = execaSync("sh", ["-c", script], { env: { KEYTURN_CONFIG: undefined } });
      expect(stdout.split("\n")).toEqual([file, "rotate", name]);
    }),
    SEED,
  );
});
