import type { Curve } from "../../api/types";

/** Points by rising step, as columns. A value may be NaN or infinite. */
export interface Line {
  steps: number[];
  values: number[];
}

export function lineOf(curve: Curve | undefined): Line {
  return { steps: curve?.steps ?? [], values: curve?.values.map(Number) ?? [] };
}

export function stepsWhere({ steps, values }: Line, test: (value: number) => boolean): number[] {
  return steps.filter((_, index) => test(values[index] ?? 0));
}

/**
 * An exponential moving average, corrected so that it does not start from zero. Of a thinned curve it takes the columns'
 * means, since its points are extremes.
 */
export function smoothed(curve: Curve, weight: number): Line {
  const source = curve.means.steps.length > 0 ? curve.means : lineOf(curve);
  let [sum, total] = [0, 0];
  const values = source.values.filter(Number.isFinite).map((value) => {
    sum = sum * weight + value * (1 - weight);
    total = total * weight + (1 - weight);
    return sum / total;
  });
  return { steps: stepsWhere(source, Number.isFinite), values };
}
