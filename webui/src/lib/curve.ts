import type { Branch, Metrics } from "../api/types";

export const LOSS = "loss";

/** Points by step, as columns. The steps rise. */
export interface Line {
  steps: number[];
  /** null where the value is not finite, which the chart draws as a gap. */
  values: (number | null)[];
}

/** One series of a job's metrics: its current branch, and those that rewinds gave up. */
export interface Curve extends Line {
  abandoned: Line[];
  /** When the last point was recorded. */
  time: number;
}

export const EMPTY_CURVE: Curve = { steps: [], values: [], abandoned: [], time: 0 };
const MOST_BRANCHES = 100;

function pointsOf({ steps, times, series }: Branch, name: string) {
  return steps.flatMap((step, index) => {
    const reported = series[name]?.[index] ?? null;
    // A watched series holds NaN for a step that it did not see.
    if (reported === null || (reported === "NaN" && name !== LOSS)) return [];
    const value = Number(reported);
    return [{ step, time: times[index] ?? 0, value: Number.isFinite(value) ? value : null }];
  });
}

/** Takes the points from `step` on out of the line. */
function cut(line: Line, step: number): Line {
  let first = line.steps.length;
  while ((line.steps[first - 1] ?? -1) >= step) first--;
  return { steps: line.steps.splice(first), values: line.values.splice(first) };
}

function copyOf(curve: Curve): Curve {
  return { ...curve, steps: [...curve.steps], values: [...curve.values], abandoned: [...curve.abandoned] };
}

/** A fetched history and the live feed overlap, so only a point that is newer than the last can mean a rewind. */
export function extendCurve(curve: Curve, metrics: Omit<Metrics, "dropped">, name: string): Curve {
  const longer = copyOf(curve);
  for (const branch of metrics.abandoned ?? []) {
    const points = pointsOf(branch, name);
    longer.abandoned.push({ steps: points.map(({ step }) => step), values: points.map(({ value }) => value) });
  }
  for (const { step, time, value } of pointsOf(metrics, name)) {
    const last = longer.steps.at(-1) ?? -1;
    if (step <= last && time <= longer.time) continue;
    const replaced = cut(longer, step);
    if (step < last) longer.abandoned.push(replaced);
    longer.steps.push(step);
    longer.values.push(value);
    longer.time = time;
  }
  return { ...longer, abandoned: longer.abandoned.filter(({ steps }) => steps.length > 0).slice(-MOST_BRANCHES) };
}

/** For a job that stands at `step`. It may have been rewound, and have reported nothing since. */
export function curveUpTo(curve: Curve, step: number): Curve {
  if ((curve.steps.at(-1) ?? 0) <= step) return curve;
  const shorter = copyOf(curve);
  shorter.abandoned.push(cut(shorter, step + 1));
  return shorter;
}

export function nonFiniteSteps({ steps, values }: Line): number[] {
  return steps.filter((_, index) => values[index] === null);
}
