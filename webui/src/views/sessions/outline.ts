import type { Outline } from "../../api/types";

export interface Drawing {
  /** An SVG path round each run of spans, along their highs and back along their lows. */
  band: string;
  /** Where losses were NaN or infinite. */
  faults: number[];
}

/** Losses that are positive and lie further apart than this factor are drawn on a log scale. */
const LOG_SPREAD = 10;

/** In a box of that size, with y running down. */
export function draw(outline: Outline, width: number, height: number): Drawing {
  const spans = outline.low.map((low, index) => ({ index, low: Number(low), high: Number(outline.high[index]) }));
  const finite = spans.filter(({ low }) => !Number.isNaN(low));
  const least = Math.min(...finite.map(({ low }) => low));
  const most = Math.max(...finite.map(({ high }) => high));
  // Halving keeps a difference of two huge losses finite.
  const scale = least > 0 && most > least * LOG_SPREAD ? Math.log : (loss: number) => loss / 2;
  const range = scale(most) - scale(least);
  const x = (index: number) => (spans.length > 1 ? (index / (spans.length - 1)) * width : width);
  const y = (loss: number) => (range > 0 ? (scale(most) - scale(loss)) / range : 0.5) * height;
  const point = (index: number, loss: number) => `${x(index).toFixed(1)} ${y(loss).toFixed(1)}`;

  const runs: (typeof spans)[] = [];
  for (const span of finite) {
    const run = runs.at(-1);
    if (run?.at(-1)?.index === span.index - 1) run.push(span);
    else runs.push([span]);
  }
  const band = runs.map((run) => {
    const highs = run.map(({ index, high }) => point(index, high));
    const lows = run.map(({ index, low }) => point(index, low));
    return `M${[...highs, ...lows.reverse()].join("L")}Z`;
  });
  return { band: band.join(""), faults: outline.faults.map(x) };
}
