import { expect, test } from "vitest";
import type { Chart, Curve, LayerChart } from "../src/api/types";
import { csvOf, MOST_COLUMNS, textCell } from "../src/views/charts/csv";
import { drawingOf } from "../src/views/charts/draw-lines";
import { heatOf } from "../src/views/charts/heat";
import { outlinesOf, smoothed } from "../src/views/charts/line";
import { panelOf, panelsOf } from "../src/views/charts/panels";
import { scaleOf } from "../src/views/charts/scale";
import { nearest, parseRange, type Range, within, zoomed } from "../src/views/charts/steps";

const NO_MEANS = { steps: [], values: [] };
const curveOf = (values: Curve["values"], steps = values.map((_, step) => step)) => ({
  steps,
  values,
  means: NO_MEANS,
});
const chartOf = (curves: Chart["curves"], width = 1): Chart => {
  return { first: 0, last: 0, width, dropped: 0, names: Object.keys(curves), curves, abandoned: [] };
};

test.each([
  [[0.3, 2.3]],
  [[1, 1]],
  [[0, 0]],
  [[-5, 3]],
  [[0, 1e-3, 1]],
  [[2, 1e36]],
  [[1e-45, 3e38]],
  [[-1.7e308, 1.7e308]],
  [[1.000001, 1.000002]],
])("every scale holds %j, with ticks inside it", (values) => {
  for (const choice of ["auto", "linear", "log"] as const) {
    const { share, ticks } = scaleOf([...values, NaN, Infinity], [], choice);
    for (const value of [...values, ...ticks(4)]) expect(Math.abs(share(value) - 0.5)).toBeLessThanOrEqual(0.5);
    if (Math.abs(values[0] ?? 0) < 1e300) expect(ticks(4).length).toBeGreaterThan(0);
    expect(ticks(4).length).toBeLessThan(11);
  }
});

test("a scale turns log by itself for a blow-up, and never with negative values", () => {
  expect(scaleOf([1, 2, 3], [], "auto").isLog).toBe(false);
  expect(scaleOf([1, 2, 3e9], [], "auto").isLog).toBe(true);
  expect(scaleOf([-1, 2, 3e9], [], "log").isLog).toBe(false);
});

test("an abandoned blow-up does not flatten the curve", () => {
  const { share } = scaleOf([1, 2], [1e30], "linear");
  expect(share(2) - share(1)).toBeGreaterThan(0.15);
});

test("smoothing starts at the first value, passes over NaN, and takes a thinned curve's means", () => {
  expect(smoothed(curveOf([4, "NaN", 1]), 0.5)).toEqual({ steps: [0, 2], values: [4, 2] });
  const thinned = { ...curveOf([0, 100]), means: { steps: [1], values: [3] } };
  expect(smoothed(thinned, 0.5)).toEqual({ steps: [1], values: [3] });
});

test("a thinned line's outline goes through each extreme, and breaks where nothing is finite", () => {
  const line = { steps: [0, 3, 4, 5, 6, 8, 12], values: [1, 2, 90, NaN, 0, NaN, 7] };
  expect(outlinesOf(line, 4)).toEqual([
    { steps: [3, 4, 6, 0], values: [2, 90, 0, 1] },
    { steps: [12, 12], values: [7, 7] },
  ]);
});

test("a spike and a NaN stay on a smoothed chart", () => {
  const chart = chartOf({ loss: curveOf([1, 1, 40, "NaN", 1]) });
  const { scale, strokes, crosses } = drawingOf(panelOf("loss"), [{ id: "a", colour: "", chart }], "linear", 0.99);
  expect(strokes.flatMap(({ line }) => line.values)).toContain(40);
  expect(scale.share(40)).toBeLessThan(1);
  expect(crosses.flatMap(({ steps }) => steps)).toEqual([3]);
});

test("a watched tensor's series share a chart", () => {
  const watch = ["min", "max", "mean", "std", "non_finite"].map((statistic) => `w:0 ${statistic}`);
  const titles = panelsOf(["constructor", "learning_rate", "loss", "x max", ...watch]).map(({ title }) => title);
  expect(titles).toEqual(["Loss", "w:0", "Learning rate", "constructor", "x max"]);
});

test("ranges zoom about a step, stay in the run, and survive a mangled link", () => {
  const whole = { from: 0, to: 100 };
  expect(within(zoomed(whole, 0.5, 20), whole)).toEqual({ from: 10, to: 60 });
  expect(within(zoomed({ from: 96, to: 100 }, 1.01), whole)).toEqual({ from: 95, to: 100 });
  expect(within({ from: 50, to: 50.2 }, whole)).toEqual({ from: 50, to: 52 });
  expect([parseRange("9", "3"), parseRange("x", "1e9")]).toEqual([{ from: 9 }, {}]);
  expect([-5, 14, 16, Infinity].map((step) => nearest([0, 10, 20], step))).toEqual([0, 1, 2, 2]);
  expect(nearest([], 1)).toBe(-1);
});

test("layers that share a row show the worst of them", () => {
  const norms = Buffer.from(Float32Array.of(1, 9, 2, NaN, 5, -1).buffer).toString("base64");
  const chart: LayerChart = { names: ["a", "b", "c"], first_steps: [0, 1], last_steps: [0, 1], norms };
  const [shared, alone] = heatOf(chart, () => true, 2, "absolute").bands;
  expect([[...(shared?.norms ?? [])], shared?.names]).toEqual([
    [9, NaN],
    ["b", "a"],
  ]);
  expect([...(alone?.norms ?? [])]).toEqual([2, -1]);
});

test.each([
  ["=1+1", `"'=1+1"`],
  [" @sum", `"' @sum"`],
  ["-x", `"'-x"`],
  ["\tx", `"'\tx"`],
  ['a,"b"\nc', '"a,""b""\nc"'],
])("%j stays text in a spreadsheet", (text, cell) => expect(textCell(text)).toBe(cell));

test("an export has every step, however far apart, in few calls", async () => {
  const all = [...Array.from({ length: 9000 }, (_, step) => step), 1e12];
  let calls = 0;
  async function read({ from, to }: Range) {
    calls++;
    const inside = all.filter((step) => step >= from && step <= to);
    const width = 2 ** Math.max(0, Math.ceil(Math.log2((to - from + 1) / MOST_COLUMNS)));
    const steps = [...new Map(inside.map((step) => [Math.floor(step / width), step])).values()];
    return chartOf(
      {
        loss: curveOf(
          steps.map((step) => -step),
          steps,
        ),
      },
      width,
    );
  }
  const text = await (await csvOf([{ label: "a", read }], { from: 1, to: 1e12 }, ["loss", "absent"])).text();
  const rows = all.slice(1).map((step) => `"a",${step},${-step},`);
  expect(text.trim().split("\r\n")).toEqual(['"session","step","loss","absent"', ...rows]);
  expect(calls).toBeLessThan(15);
});
