import { expect, test, vi } from "vitest";
import type { Summary } from "../src/api/types";
import { saveCommand } from "../src/views/viewer/commands";
import { sampleNotice } from "../src/views/viewer/notices";
import { formatExact, formatNear, formatWithin, roundTicks } from "../src/views/viewer/numbers";
import { scaleOf, shadeOf } from "../src/views/viewer/scale";
import type { Cells } from "../src/views/viewer/source";
import { WindowCache } from "../src/views/viewer/window-cache";

function summaryOf(values: number[]): Summary {
  const mean = values.reduce((sum, value) => sum + value, 0) / values.length;
  const variance = values.reduce((sum, value) => sum + (value - mean) ** 2, 0) / values.length;
  const counts = { count: values.length, nan: 0, positive_inf: 0, negative_inf: 0, negative: 0, zero: 0 };
  return { ...counts, min: Math.min(...values), max: Math.max(...values), mean, variance };
}

test("one outlier does not wash out the rest", () => {
  const summary = summaryOf([...Array.from({ length: 998 }, (_, i) => (i % 2 ? 1 : -1)), 100]);
  expect(scaleOf(summary, "auto")).toMatchObject({ cutHigh: true, cutLow: false });
  expect(shadeOf(scaleOf(summary, "auto"), -1)).toBeLessThan(-0.09);
  expect(shadeOf(scaleOf(summary, "full"), -1)).toBe(-0.01);
});

test("values that huddle far from zero use the whole ramp", () => {
  const scale = scaleOf(summaryOf([0.99, 1, 1.01]), "auto");
  expect([0.99, 1, 1.01].map((value) => shadeOf(scale, value))).toEqual([0, expect.closeTo(0.5), 1]);
});

test("the log scale tells an underflow from a tiny value", () => {
  const scale = scaleOf(summaryOf([0, 1e-30, 1]), "log");
  expect(shadeOf(scale, 0)).toBe(0);
  expect(shadeOf(scale, 1e-30)).toBeGreaterThan(0.1);
});

test.each([[[0, 0]], [[-3]], [[1e-320, 0]], [[-1e308, 1e308]], [[Number.NaN]]])(
  "every shade of %j is in range",
  (values) => {
    for (const kind of ["auto", "full", "log"] as const) {
      const scale = scaleOf(summaryOf(values), kind);
      for (const value of values.filter(Number.isFinite))
        expect(Math.abs(shadeOf(scale, value))).toBeLessThanOrEqual(1);
    }
  },
);

test("numbers are exact where there is room, and never round to zero", () => {
  expect(formatExact(Math.fround(0.1), "float32")).toBe("0.1");
  expect(formatExact(0.1 + 0.2, "float64")).toBe("0.30000000000000004");
  expect(formatExact(2n ** 60n + 1n, "int64")).toBe("1152921504606846977");
  expect(formatExact(1, "bool")).toBe("True");
  expect(formatExact(-0, "float32")).toBe("-0");
  expect(formatWithin(Math.fround(-0.123456), "float32", 6)).toBe("-0.123");
  expect(formatWithin(Math.fround(0.00001234), "float32", 6)).toBe("1.2e-5");
  expect(formatWithin(123456789, "int32", 6)).toBe("1.2e+8");
  expect(roundTicks(0.95, 1.2, 0.1).map((tick) => formatNear(tick, 0.1))).toEqual(["1", "1.1", "1.2"]);
});

test("a download's file is named after what it holds", () => {
  const subject = { id: "s", stop: 3, tensor: "a/b:0" };
  expect(saveCommand(subject, "")).toBe("pt a/b:0 -w a_b.npy --stop 3");
  expect(saveCommand(subject, "[2, :, :]")).toBe('pt "a/b:0[2, :, :]" -w a_b_2_all_all.npy --stop 3');
  expect(saveCommand({ ...subject, against: 2 }, "")).toBe(
    'eval "`a/b:0` - `a/b:0@2`" -w a_b_minus_stop_2.npy --stop 3',
  );
});

const windowAt = (start: number) => ({ start: [start], count: [1], block: [1] });

function cellsOf(exact: boolean, count = 1): Cells {
  return {
    shape: [count],
    strides: [1],
    values: new Float32Array(0),
    integers: null,
    flags: new Uint8Array(count),
    exact,
  };
}

test("all samples come before any refinement, and what has left the screen is not asked for", async () => {
  const asked: string[] = [];
  const cache = new WindowCache(async ({ start }, quick) => {
    asked.push(`${start}${quick ? "?" : "!"}`);
    return cellsOf(!quick);
  });
  cache.want([0, 1, 2, 3, 4, 5].map(windowAt));
  cache.want([0, 6].map(windowAt));
  await vi.waitFor(() => expect(cache.get(windowAt(6))?.cells.exact).toBe(true));
  expect(asked).toEqual(["0?", "1?", "2?", "3?", "6?", "0!", "6!"]);
});

test("a scan waits for every sample, and one that is no longer wanted holds up no sample", async () => {
  const waiting = new Map<string, () => void>();
  const cache = new WindowCache(
    ({ start }, quick) =>
      new Promise((resolve) => waiting.set(`${start}${quick ? "?" : "!"}`, () => resolve(cellsOf(!quick)))),
  );
  async function answer(...names: string[]): Promise<string[]> {
    for (const name of names) {
      waiting.get(name)?.();
      waiting.delete(name);
      await Promise.resolve();
    }
    return [...waiting.keys()];
  }
  cache.want([0, 1, 2, 3].map(windowAt));
  expect(await answer("0?", "1?", "2?")).toEqual(["3?"]);
  expect(await answer("3?")).toEqual(["0!"]);
  cache.want([4, 5].map(windowAt));
  expect(await answer()).toEqual(["0!", "4?", "5?"]);
  expect(await answer("4?", "5?", "0!")).toEqual(["4!"]);
});

test("a failure stops the asking until a retry", async () => {
  const read = vi.fn().mockRejectedValueOnce(new Error("gone")).mockResolvedValue(cellsOf(true));
  const cache = new WindowCache(read);
  cache.want([windowAt(0)]);
  await vi.waitFor(() => expect(cache.error.value).toBe("gone"));
  cache.want([windowAt(0)]);
  expect(read).toHaveBeenCalledTimes(1);
  cache.retry();
  await vi.waitFor(() => expect(cache.get(windowAt(0))).toBeDefined());
});

test("a long pan forgets the oldest tiles, and keeps those on the screen", async () => {
  const cache = new WindowCache(async () => cellsOf(true, 128 * 128));
  for (let start = 1; start <= 500; start++) {
    cache.want([windowAt(0), windowAt(start)]);
    await Promise.resolve();
  }
  expect(cache.all().length).toBeLessThan(200);
  expect([0, 1, 500].map((start) => cache.get(windowAt(start)) !== undefined)).toEqual([true, false, true]);
});

test("a sample owns up to the faults that it may miss", () => {
  const healthy = summaryOf([1, 2]);
  expect(sampleNotice(healthy)).toBe("A sample. Reading the rest…");
  expect(sampleNotice({ ...healthy, nan: 1, negative_inf: 2 })).toContain("may miss the tensor's 3 NaN or Inf");
});
