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
