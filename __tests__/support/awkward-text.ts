import fc from "fast-check";

const PIECES = [..."$%{}\"'\\\n\r\t #:,[]=.aé\u0001\u007f\u2028😀"].concat([
  "${",
  "%{",
  "$${",
  "%%{",
  "\\n",
  "\\u0024",
  "${var.x}",
  "%{ if x }",
  "~}",
  "//",
  "1e3",
  "null",
]);

/** Text made of what Terraform, JSON, YAML and cdktf treat specially. */
export const awkwardText = fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 8 });
