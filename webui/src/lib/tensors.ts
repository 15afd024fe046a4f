import type { Summary } from "../api/types";

export function nonFiniteCount(summary: Summary): number {
  return summary.nan + summary.positive_inf + summary.negative_inf;
}

/** The kinds of value that a tensor holds, in order along the number line and then NaN. */
export function valueKinds(summary: Summary) {
  const positive = summary.count - nonFiniteCount(summary) - summary.negative - summary.zero;
  return [
    { label: "-Inf", style: "infinite", count: summary.negative_inf },
    { label: "negative", style: "negative", count: summary.negative },
    { label: "zero", style: "zero", count: summary.zero },
    { label: "positive", style: "positive", count: positive },
    { label: "+Inf", style: "infinite", count: summary.positive_inf },
    { label: "NaN", style: "nan", count: summary.nan },
  ].filter((kind) => kind.count > 0);
}

/** A tensor's scope, with its last slash, and the rest of its name. A layer's variables count as the layer's. */
export function splitName(name: string): { scope: string; leaf: string } {
  const start = name.search(/(?<=^|\/)([^/]+\/Variable[^/]*|[^/]*)$/);
  return { scope: name.slice(0, start), leaf: name.slice(start) };
}
