import type { Metrics } from "../api/types";

/** A job's loss by step, as columns. The steps rise. */
export interface Curve {
  steps: number[];
  /** null where the loss is not finite, which the chart draws as a gap. */
  losses: (number | null)[];
  nonFiniteSteps: number[];
}

export const EMPTY_CURVE: Curve = { steps: [], losses: [], nonFiniteSteps: [] };

/** Steps that the curve has passed are ignored, as a fetched history and the live feed overlap. */
export function extendCurve(curve: Curve, metrics: Pick<Metrics, "steps" | "series">): Curve {
  const longer = { steps: [...curve.steps], losses: [...curve.losses], nonFiniteSteps: [...curve.nonFiniteSteps] };
  metrics.steps.forEach((step, index) => {
    const reported = metrics.series.loss?.[index] ?? null;
    if (reported === null || step <= (longer.steps.at(-1) ?? -1)) return;
    const loss = Number(reported);
    longer.steps.push(step);
    longer.losses.push(Number.isFinite(loss) ? loss : null);
    if (!Number.isFinite(loss)) longer.nonFiniteSteps.push(step);
  });
  return longer;
}
