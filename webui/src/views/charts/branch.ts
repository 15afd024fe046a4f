import type { Chart, Curve } from "../../api/types";

type Curves = Chart["curves"];

function failsAt(curves: Curves, step: number): boolean {
  return Object.values(curves).some(
    ({ steps, values }) => steps.at(-1) === step && !Number.isFinite(Number(values.at(-1))),
  );
}

/** The start of `current`, up to where `givenUp` parts from it, and then that. */
function joined(current: Curve | undefined, givenUp: Curve): Curve {
  const { steps = [], values = [] } = current ?? {};
  const shared = steps.filter((step) => step < (givenUp.steps[0] ?? Infinity)).length;
  return {
    ...givenUp,
    steps: [...steps.slice(0, shared), ...givenUp.steps],
    values: [...values.slice(0, shared), ...givenUp.values],
  };
}

/** Of a chart that ends at `step`: the way that led to a fault there, if a rewind has given it up. Else null. */
export function failedBranch(chart: Chart, step: number): Chart | null {
  const rewinds = chart.abandoned.findIndex((branch) => failsAt(branch, step)) + 1;
  if (rewinds === 0 || failsAt(chart.curves, step)) return null;
  const curves = { ...chart.curves };
  for (const [name, curve] of chart.abandoned.slice(0, rewinds).flatMap((branch) => Object.entries(branch))) {
    curves[name] = joined(curves[name], curve);
  }
  return { ...chart, curves, abandoned: [] };
}
