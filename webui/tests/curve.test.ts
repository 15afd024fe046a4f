import { expect, test } from "vitest";
import type { Metrics } from "../src/api/types";
import { curveUpTo, EMPTY_CURVE, extendCurve, LOSS, nonFiniteSteps } from "../src/lib/curve";

/** Steps that were recorded a second apart, from `start`. */
function report(steps: number[], series: Metrics["series"], start = 1) {
  return { steps, series, times: steps.map((_, index) => start + index) };
}

test("a loss that is not finite leaves a gap and a mark", () => {
  const curve = extendCurve(EMPTY_CURVE, report([0, 1, 2], { loss: [0, "NaN", "-Infinity"] }), LOSS);
  expect(curve).toMatchObject({ steps: [0, 1, 2], values: [0, null, null] });
  expect(nonFiniteSteps(curve)).toEqual([1, 2]);
});

test("steps that both the history and the live feed bring are drawn once", () => {
  const history = extendCurve(EMPTY_CURVE, report([0, 5], { loss: [3, 2] }), LOSS);
  const curve = extendCurve(history, report([4, 5, 6], { loss: [2.5, 2, 1] }), LOSS);
  expect(curve).toMatchObject({ steps: [0, 5, 6], abandoned: [] });
});

test("a job that reports no loss has no curve", () => {
  expect(extendCurve(EMPTY_CURVE, report([0], { rate: [0.1] }), LOSS)).toEqual(EMPTY_CURVE);
  expect(extendCurve(EMPTY_CURVE, report([0], { loss: [null] }), LOSS)).toEqual(EMPTY_CURVE);
});

test("a watched series leaves out the steps that it did not see", () => {
  const metrics = report([0, 1], { loss: [3, 2], "w:0 max": ["NaN", 7] });
  expect(extendCurve(EMPTY_CURVE, metrics, "w:0 max")).toMatchObject({ steps: [1], values: [7] });
});

test("a rewind sets the later steps apart, and a step that is computed again is replaced", () => {
  const curve = extendCurve(EMPTY_CURVE, report([0, 1, 2, 1, 1], { loss: [5, 6, "NaN", 4, 3] }), LOSS);
  expect(curve).toMatchObject({ steps: [0, 1], values: [5, 3], abandoned: [{ steps: [1, 2], values: [6, null] }] });
});

test("the history brings its abandoned branches", () => {
  const history = { ...report([0], { loss: [5] }), abandoned: [report([1, 2], { loss: [6, 7] })] };
  expect(extendCurve(EMPTY_CURVE, history, LOSS).abandoned).toEqual([{ steps: [1, 2], values: [6, 7] }]);
});

test("a job that stands before its last point has been rewound", () => {
  const curve = extendCurve(EMPTY_CURVE, report([0, 1, 2], { loss: [5, 6, 7] }), LOSS);
  expect(curveUpTo(curve, 2)).toBe(curve);
  expect(curveUpTo(curve, 0)).toMatchObject({ steps: [0], abandoned: [{ steps: [1, 2] }] });
});
