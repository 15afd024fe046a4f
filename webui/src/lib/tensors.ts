import type { Summary, Tensor } from "../api/types";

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

/** Inf ranks above any finite tensor, and NaN above any Inf; within each, the larger share. */
function severity(summary: Summary): number {
  return summary.count === 0 ? 0 : (summary.nan > 0 ? 1 : 0) + nonFiniteCount(summary) / summary.count;
}

const SORT_VALUES = {
  name: (tensor: Tensor) => tensor.name,
  op: (tensor: Tensor) => tensor.op,
  size: (tensor: Tensor) => tensor.summary.count,
  health: (tensor: Tensor) => -severity(tensor.summary),
  min: (tensor: Tensor) => Number(tensor.summary.min),
  max: (tensor: Tensor) => Number(tensor.summary.max),
};

export type SortKey = keyof typeof SORT_VALUES;

export interface Arrangement {
  /** Words that must each occur in the name or the op, in any case. */
  search: string;
  nonFiniteOnly: boolean;
  /** null keeps the order of execution. */
  sort: { key: SortKey; descending: boolean } | null;
}

const names = new Intl.Collator("en", { numeric: true });

function compare(a: string | number, b: string | number, sign: number): number {
  if (typeof a === "string" || typeof b === "string") return sign * names.compare(String(a), String(b));
  // A tensor with no finite value has no minimum. It goes last in both directions.
  if (Number.isNaN(a) || Number.isNaN(b)) return Number(Number.isNaN(a)) - Number(Number.isNaN(b));
  return sign * (a - b);
}

export function arrange(tensors: readonly Tensor[], { search, nonFiniteOnly, sort }: Arrangement): Tensor[] {
  const words = search.toLowerCase().split(/\s+/);
  const rows = tensors.filter((tensor) => {
    const text = `${tensor.name} ${tensor.op}`.toLowerCase();
    return words.every((word) => text.includes(word)) && (!nonFiniteOnly || nonFiniteCount(tensor.summary) > 0);
  });
  if (sort === null) return rows;
  const value = SORT_VALUES[sort.key];
  return rows.sort((a, b) => compare(value(a), value(b), sort.descending ? -1 : 1));
}

/** A tensor's scope, with its last slash, and the rest of its name. A layer's variables count as the layer's. */
export function splitName(name: string): { scope: string; leaf: string } {
  const start = name.search(/(?<=^|\/)([^/]+\/Variable[^/]*|[^/]*)$/);
  return { scope: name.slice(0, start), leaf: name.slice(start) };
}

/** The job chose the name, so it is quoted unless it is plainly one word. As in a shell, quoted parts join. */
export function printCommand(name: string): string {
  return /^\w[\w./:-]*$/.test(name) ? `pt ${name}` : `pt "${name.replaceAll('"', `"'"'"`)}"`;
}
