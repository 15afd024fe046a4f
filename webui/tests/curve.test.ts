import { expect, test } from "vitest";
import { EMPTY_CURVE, extendCurve } from "../src/lib/curve";

test("a loss that is not finite leaves a gap and a mark", () => {
  const curve = extendCurve(EMPTY_CURVE, { steps: [0, 1, 2], series: { loss: [0, "NaN", "-Infinity"] } });
  expect(curve).toEqual({ steps: [0, 1, 2], losses: [0, null, null], nonFiniteSteps: [1, 2] });
});

test("steps that both the history and the live feed bring are drawn once", () => {
  const history = extendCurve(EMPTY_CURVE, { steps: [0, 5], series: { loss: [3, 2] } });
  expect(extendCurve(history, { steps: [4, 5, 6], series: { loss: [2.5, 2, 1] } }).steps).toEqual([0, 5, 6]);
});

test("a job that reports no loss has no curve", () => {
  expect(extendCurve(EMPTY_CURVE, { steps: [0], series: { rate: [0.1] } })).toEqual(EMPTY_CURVE);
  expect(extendCurve(EMPTY_CURVE, { steps: [0], series: { loss: [null] } })).toEqual(EMPTY_CURVE);
});
