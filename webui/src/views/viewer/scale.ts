// From a value to its shade: -1 is the deepest negative colour, and 1 the deepest positive one.
import type { Summary } from "../../api/types";

export const SCALE_KINDS = ["auto", "full", "log"] as const;
export type ScaleKind = (typeof SCALE_KINDS)[number];

export interface Scale {
  /** The magnitudes that get the palest and the deepest colour. */
  floor: number;
  limit: number;
  logarithmic: boolean;
  /** The values at the ends of the legend, and whether any lie past them. */
  low: number;
  high: number;
  cutLow: boolean;
  cutHigh: boolean;
}

const LOG_RANGE = 1e8;

/** A cell that covers many elements shows the most extreme, so a larger tensor needs more room. */
const deviationsShown = (count: number) => Math.max(3, Math.sqrt(2 * Math.log(Math.max(1, count / 1000))));

export function scaleOf(summary: Summary, kind: ScaleKind): Scale {
  const min = Number(summary.min) || 0;
  const max = Number(summary.max) || 0;
  const largest = Math.max(-min, max);
  const smallest = Math.max(0, min, -max);
  const usual = Math.abs(Number(summary.mean)) + deviationsShown(summary.count) * Math.sqrt(Number(summary.variance));
  const limit = kind === "auto" && usual > smallest && usual < largest ? usual : largest;
  // Values that huddle far from zero, such as a norm's gains, would all look alike on a scale from zero.
  const huddled = kind === "auto" && smallest > limit / 2;
  const least = kind === "log" ? smallest || limit / LOG_RANGE : huddled ? smallest : 0;
  const floor = least < limit ? least : 0;
  const nearest = smallest > 0 ? floor : 0;
  return {
    floor,
    limit,
    logarithmic: kind === "log" && floor > 0,
    low: min < 0 ? -limit : nearest,
    high: max > 0 ? limit : -nearest,
    cutLow: min < -limit,
    cutHigh: max > limit,
  };
}

/** On the log scale this much colour tells the tiniest value from a true zero. */
const FAINTEST = 0.12;

export function shadeOf({ floor, limit, logarithmic }: Scale, value: number): number {
  const size = Math.abs(value);
  if (size === 0) return 0;
  if (size >= limit) return Math.sign(value);
  const share = logarithmic
    ? FAINTEST + ((1 - FAINTEST) * Math.max(0, Math.log(size) - Math.log(floor))) / (Math.log(limit) - Math.log(floor))
    : Math.max(0, size - floor) / (limit - floor);
  return Math.sign(value) * share;
}
