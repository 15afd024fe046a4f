// The picture that the server sends, and the words for its parts.
import type { GraphItem, Health, Methods } from "../../api/types";
import { formatCount, formatFloat, formatShape, plural } from "../../lib/format";

export type Picture = Methods["graph.get"]["result"];
export type Colouring = "health" | "time";

export const HEALTH_WORDS: Record<Health, string> = {
  nan: "NaN",
  inf: "Inf",
  zero: "all zero",
  finite: "finite",
  unknown: "no value",
};

/** It names the same box in every picture. A node may be named like a scope, so the kind is part of it. */
export function keyOf(item: GraphItem): string {
  return `${item.kind}:${item.name}`;
}

/** The item and then those that hold it, outwards. */
export function lineageOf(items: readonly GraphItem[], position: number): number[] {
  const lineage: number[] = [];
  for (let at: number | null = position; at !== null; at = items[at]?.parent ?? null) lineage.push(at);
  return lineage;
}

export function openScopes({ items }: Picture): string[] {
  return items.filter((item) => item.open).map((item) => item.name);
}

// No scope is named so, since a scope's name ends with a separator and a range's with a number.
const NONE_OPEN = "none";

export function formatOpen(names: readonly string[]): string {
  return names.map((name) => name.replace(/[%,]/g, encodeURIComponent)).join(",") || NONE_OPEN;
}

export function parseOpen(text: string | undefined): string[] {
  if (text === undefined || text === NONE_OPEN) return [];
  return text.split(",").map((name) => name.replace(/%25|%2C/g, decodeURIComponent));
}

export function formatTime(microseconds: number): string {
  const rounded = Number(microseconds.toPrecision(3));
  if (rounded >= 1e6) return `${formatFloat(rounded / 1e6)} s`;
  return rounded >= 1e3 ? `${formatFloat(rounded / 1e3)} ms` : `${formatFloat(rounded)} µs`;
}

export function totalTime({ items }: Picture): number {
  return items.reduce((sum, item) => sum + (item.parent === null ? (item.time_us ?? 0) : 0), 0);
}

/** What it is: the number of nodes, or the op if the name does not tell it, and the shape. */
export function captionOf(item: GraphItem): string {
  if (item.op === null) return plural(item.nodes, "node");
  const op = item.label.includes(item.op) ? "" : item.op;
  return [op, item.shape && formatShape(item.shape)].filter(Boolean).join(" ") || item.op;
}

/** What its colour says, so that the colour is never alone in saying it. */
export function flagOf(item: GraphItem, colouring: Colouring): string {
  if (colouring === "time") return item.time_us === null ? "" : formatTime(item.time_us);
  if (item.health === "zero") return "0";
  return item.nonfinite > 0 ? HEALTH_WORDS[item.health] : "";
}

export function healthSentence(item: GraphItem): string {
  if (item.kind === "node" || item.nonfinite === 0) return HEALTH_WORDS[item.health];
  return `${formatCount(item.nonfinite)} with NaN or Inf`;
}
