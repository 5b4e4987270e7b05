import { prepareTasks } from "../../engine/operation";
import { InputError } from "../../stacks/config/errors";

function prepare(specs, signal) {
  const log = [];
  const operation = prepareTasks({ signal, env: {} }, async (hold) =>
    Object.entries(specs).map(([stack, { needs, early, late }]) => ({
      report: { stack },
      needs,
      prepare: async () => {
        hold(() => log.push(`release ${stack}`));
        if (early) throw early;
        return async () => (late ? Promise.reject(late) : void log.push(`apply ${stack}`));
      },
    })),
  );
  return { log, operation };
}

test("a failure stops only the stacks that need it, and all is released at the end", async () => {
  const { log, operation } = prepare({
    a: { late: new Error("broke") },
    b: { needs: ["a"] },
    c: { early: new Error("unplanned") },
    d: {},
  });
  const prepared = await operation;
  expect(log).toEqual([]);
  const errors = (await prepared.execute()).map(({ error }) => error);
  expect(errors).toEqual(["broke", "It needs a, which failed.", "unplanned", undefined]);
  expect(log).toEqual(["apply d", "release b", "release d", "release c", "release a"]);
});

test("bad input in the only stack rejects and holds nothing, and among several fails alone", async () => {
  const b = { early: new InputError("typo") };
  const { log, operation } = prepare({ b });
  await expect(operation).rejects.toThrow("typo");
  expect(log).toEqual(["release b"]);
  const reports = await (await prepare({ a: {}, b }).operation).execute();
  expect(reports).toEqual([{ stack: "a" }, { stack: "b", error: "typo" }]);
});

test("what was discarded or interrupted is not applied, and does not pass for done", async () => {
  const discarded = prepare({ a: {} });
  await (await discarded.operation).discard();
  await expect((await discarded.operation).execute()).rejects.toThrow("prepare it again");

  const controller = new AbortController();
  const interrupted = prepare({ a: {} }, controller.signal);
  const operation = await interrupted.operation;
  controller.abort(new Error("Interrupted."));
  expect(await operation.execute()).toEqual([{ stack: "a", error: "Interrupted." }]);
  expect([discarded.log, interrupted.log]).toEqual([["release a"], ["release a"]]);
});
