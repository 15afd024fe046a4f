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

/**
 * The points of a thinned line, which zigzag between the extremes of columns `width` steps wide, as outlines: along the
 * highest and back along the lowest. A column with no finite value ends one.
 */
export function outlinesOf({ steps, values }: Line, width: number): Line[] {
  const stretches: { low: number; high: number }[][] = [[]];
  const columnOf = (index: number) => Math.floor((steps[index] ?? -width) / width);
  const valueAt = (index: number) => values[index] ?? NaN;
  for (let start = 0, end = 0; start < steps.length; start = end) {
    let [low, high] = [-1, -1];
    for (; columnOf(end) === columnOf(start); end++) {
      if (!Number.isFinite(values[end])) continue;
      if (low < 0 || valueAt(end) < valueAt(low)) low = end;
      if (high < 0 || valueAt(end) > valueAt(high)) high = end;
    }
    if (low >= 0) stretches.at(-1)?.push({ low, high });
    else stretches.push([]);
  }
  return stretches
    .filter((columns) => columns.length > 0)
    .map((columns) => [...columns.map(({ high }) => high), ...columns.map(({ low }) => low).reverse()])
    .map((indices) => ({ steps: indices.map((index) => steps[index] ?? 0), values: indices.map(valueAt) }));
}
