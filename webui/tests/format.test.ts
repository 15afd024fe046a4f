import { expect, test } from "vitest";
import { formatCountdown, formatFloat, formatList, formatShape } from "../src/lib/format";

test.each([
  [0, "0"],
  [0.123456, "0.1235"],
  [-123456.7, "-123457"],
  [0.00099999997, "0.001"],
  [1e-5, "1e-5"],
  [1.5e10, "1.5e+10"],
  [-3.4028e38, "-3.4e+38"],
  ["NaN", "NaN"],
  ["Infinity", "+Inf"],
  ["-Infinity", "-Inf"],
] as const)("the number %s reads %s", (value, text) => {
  expect(formatFloat(value)).toBe(text);
});

test("shapes read as in NumPy", () => {
  expect([[], [3], [10000, 10]].map(formatShape)).toEqual(["()", "(3,)", "(10000, 10)"]);
});

test("a countdown rounds up and stops at zero", () => {
  expect([-5, 59.2, 3725].map(formatCountdown)).toEqual(["0:00", "1:00", "1:02:05"]);
});

test("a long list says how much it leaves out", () => {
  expect([2, 3].map((limit) => formatList([4, 5, 6], limit))).toEqual(["4, 5 and 1 more", "4, 5, 6"]);
});
