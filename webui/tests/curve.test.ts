import { expect, test } from "vitest";
import { EMPTY_CURVE, extendCurve, LOSS } from "../src/lib/curve";

test("a loss that is not finite leaves a gap and a mark", () => {
  const curve = extendCurve(EMPTY_CURVE, { steps: [0, 1, 2], series: { loss: [0, "NaN", "-Infinity"] } }, LOSS);
  expect(curve).toEqual({ steps: [0, 1, 2], values: [0, null, null], nonFiniteSteps: [1, 2] });
});

test("steps that both the history and the live feed bring are drawn once", () => {
  const history = extendCurve(EMPTY_CURVE, { steps: [0, 5], series: { loss: [3, 2] } }, LOSS);
  expect(extendCurve(history, { steps: [4, 5, 6], series: { loss: [2.5, 2, 1] } }, LOSS).steps).toEqual([0, 5, 6]);
});

test("a job that reports no loss has no curve", () => {
  expect(extendCurve(EMPTY_CURVE, { steps: [0], series: { rate: [0.1] } }, LOSS)).toEqual(EMPTY_CURVE);
  expect(extendCurve(EMPTY_CURVE, { steps: [0], series: { loss: [null] } }, LOSS)).toEqual(EMPTY_CURVE);
});

test("a watched series leaves out the steps that it did not see", () => {
  const metrics = { steps: [0, 1], series: { loss: [3, 2], "w:0 max": ["NaN" as const, 7] } };
  expect(extendCurve(EMPTY_CURVE, metrics, "w:0 max")).toEqual({ steps: [1], values: [7], nonFiniteSteps: [] });
});
