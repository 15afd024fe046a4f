// From values to heights, and the ticks of axes.

export type ScaleChoice = "auto" | "linear" | "log";

export interface Scale {
  isLog: boolean;
  /** 0 at the bottom and 1 at the top. */
  share(value: number): number;
  ticks(count: number): number[];
}

const MARGIN = 0.06;
/** Past this ratio of the largest value to the median, a linear scale would flatten most of the curve. */
const FLATTENING_RATIO = 50;

/** About `count` round numbers, no closer than `finest`. */
export function roundTicks(low: number, high: number, count: number, finest = 0): number[] {
  const wanted = Math.max(high / count - low / count, finest);
  const power = 10 ** Math.floor(Math.log10(wanted));
  const spacing = power * ([1, 2, 5].find((digit) => digit * power >= wanted * 0.9) ?? 10);
  const first = Math.ceil(low / spacing);
  const length = Math.min(Math.floor(high / spacing) - first + 1, 2 * count + 2);
  return Array.from({ length }, (_, index) => Number(((first + index) * spacing).toPrecision(15)));
}

function logTicks(low: number, high: number, count: number): number[] {
  if (high - low < 1) return roundTicks(10 ** low, 10 ** high, count).filter((tick) => tick > 0);
  const digits = (high - low) * 2 < count ? [1, 2, 5] : high - low < 2.5 ? [1, 3] : [1];
  return roundTicks(digits.length > 1 ? Math.floor(low) : low, high, digits.length > 1 ? count + 4 : count, 1)
    .flatMap((power) => digits.map((digit) => Number(`${digit}e${power}`)))
    .filter((tick) => Math.log10(tick) >= low && Math.log10(tick) <= high);
}

/**
 * Holds all of `values`. It makes room for `others` too, but not so much that it flattens those.
 * Negative values rule a log scale out. On one, zero lies at the bottom.
 */
export function scaleOf(values: readonly number[], others: readonly number[], choice: ScaleChoice): Scale {
  const own = values.some(Number.isFinite) ? values : others;
  const sorted = Float64Array.from(own.filter(Number.isFinite)).sort();
  const [least, most, median] = [sorted[0] ?? 0, sorted.at(-1) ?? 1, sorted[(sorted.length - 1) >> 1] ?? 0];
  const wantsLog = choice === "log" || (choice === "auto" && median > 0 && most > FLATTENING_RATIO * median);
  const isLog = wantsLog && least >= 0 && most > 0;
  // A quarter, so that no difference of two doubles overflows.
  const lift = isLog ? Math.log10 : (value: number) => value / 4;

  let [low, high] = [lift(isLog ? (sorted.find((value) => value > 0) ?? most) : least), lift(most)];
  const room = 2 * Math.max(high - low, isLog ? 1 : Math.abs(high));
  const [floor, ceiling] = [low - room, high + room];
  for (const value of others.map(lift).filter(Number.isFinite)) {
    low = Math.min(low, Math.max(value, floor));
    high = Math.max(high, Math.min(value, ceiling));
  }
  const isFlat = high - low <= Math.abs(high) * 1e-9;
  const margin = isFlat ? (isLog ? 0.5 : Math.abs(high) / 2 || 0.25) : (high - low) * MARGIN;
  [low, high] = [low - margin, high + margin];
  return {
    isLog,
    share: (value) => (isLog && value <= 0 ? 0 : (lift(value) - low) / (high - low)),
    ticks: (count) => (isLog ? logTicks(low, high, count) : roundTicks(low * 4, high * 4, count)),
  };
}
