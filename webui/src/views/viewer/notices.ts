import type { Summary } from "../../api/types";
import { formatCount } from "../../lib/format";
import { nonFiniteCount } from "../../lib/tensors";

/** A sample can look healthy where the summary, which counts every element, knows better. */
export function sampleNotice(summary: Summary): string {
  const faults = nonFiniteCount(summary);
  const caveat = faults > 0 ? `, which may miss the tensor's ${formatCount(faults)} NaN or Inf` : "";
  return `A sample${caveat}. Reading the rest…`;
}
