// Ranges of steps, and the ways to move one.
import { clamp } from "../../lib/geometry";

/** Both ends are included. */
export interface Range {
  from: number;
  to: number;
}

const NARROWEST = 2;

export function widened({ from, to }: Range): Range {
  return { from, to: Math.max(to, from + NARROWEST) };
}

/** Moves it inside `whole`, on whole steps, and keeps its length if it can. */
export function within({ from, to }: Range, whole: Range): Range {
  const length = clamp(Math.round(to - from), NARROWEST, whole.to - whole.from);
  const start = Math.max(whole.from, Math.min(Math.round(from), whole.to - length));
  return { from: start, to: start + length };
}

/** The step `around` stays where it is on the screen. A factor above 1 shows more, and always at least one step more. */
export function zoomed({ from, to }: Range, factor: number, around = (from + to) / 2): Range {
  const length = (factor > 1 ? Math.ceil : Math.floor)((to - from) * factor);
  const start = around - ((around - from) / (to - from)) * length;
  return { from: start, to: start + length };
}

export function panned({ from, to }: Range, steps: number): Range {
  return { from: from + steps, to: to + steps };
}

export function contains({ from, to }: Range, step: number): boolean {
  return step >= from && step <= to;
}

/** Reads the address's `from` and `to`. An end that is absent or makes no sense is open. */
export function parseRange(from: string | undefined, to: string | undefined): Partial<Range> {
  const read = (text = "") => (/^\d{1,15}$/.test(text) ? Number(text) : undefined);
  const [first, last] = [read(from), read(to)];
  return {
    ...(first !== undefined && { from: first }),
    ...(last !== undefined && last >= (first ?? 0) && { to: last }),
  };
}

/** The position of the one of these rising steps that is nearest, or -1 if there are none. */
export function nearest(steps: readonly number[], step: number): number {
  let [low, high] = [0, steps.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (step - (steps[middle] ?? 0) <= (steps[middle + 1] ?? 0) - step) high = middle;
    else low = middle + 1;
  }
  return high;
}
