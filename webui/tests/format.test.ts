import { expect, test } from "vitest";
import { formatCountdown, formatFloat, formatShape, formatShare } from "../src/lib/format";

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

test("a share is never rounded to none or to all", () => {
  const shares = [0, 1, 2500, 9999, 10_000].map((part) => formatShare(part, 10_000));
  expect(shares).toEqual(["0%", "<0.1%", "25.0%", ">99.9%", "100%"]);
  expect(formatShare(0, 0)).toBe("0%");
});
