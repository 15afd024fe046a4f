import type { Metrics } from "../api/types";

export const LOSS = "loss";

/** One series of a job's metrics by step, as columns. The steps rise. */
export interface Curve {
  steps: number[];
  /** null where the value is not finite, which the chart draws as a gap. */
  values: (number | null)[];
  nonFiniteSteps: number[];
}

export const EMPTY_CURVE: Curve = { steps: [], values: [], nonFiniteSteps: [] };

/** Steps that the curve has passed are ignored, as a fetched history and the live feed overlap. */
export function extendCurve(curve: Curve, metrics: Pick<Metrics, "steps" | "series">, name: string): Curve {
  const longer = { steps: [...curve.steps], values: [...curve.values], nonFiniteSteps: [...curve.nonFiniteSteps] };
  metrics.steps.forEach((step, index) => {
    const reported = metrics.series[name]?.[index] ?? null;
    // A watched series holds NaN for a step that it did not see.
    const isAbsent = reported === null || (reported === "NaN" && name !== LOSS);
    if (isAbsent || step <= (longer.steps.at(-1) ?? -1)) return;
    const value = Number(reported);
    longer.steps.push(step);
    longer.values.push(Number.isFinite(value) ? value : null);
    if (!Number.isFinite(value)) longer.nonFiniteSteps.push(step);
  });
  return longer;
}
