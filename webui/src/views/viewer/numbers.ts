import { formatFloat } from "../../lib/format";

export function isFloat(dtype: string): boolean {
  return dtype.includes("float");
}

/** The shortest text that reads back as the same value. */
export function formatExact(value: number | bigint, dtype: string): string {
  if (typeof value === "bigint") return String(value);
  if (!Number.isFinite(value)) return formatFloat(value);
  if (dtype === "bool") return value === 0 ? "False" : "True";
  if (!isFloat(dtype)) return String(value);
  if (Object.is(value, -0)) return "-0";
  for (let digits = 1; digits <= 9 && dtype !== "float64"; digits++) {
    const rounded = Number(value.toPrecision(digits));
    if (Math.fround(rounded) === Math.fround(value) && Number.isFinite(Math.fround(value))) return String(rounded);
  }
  return String(value);
}

/** As many digits as fit in `room` characters. It never gives 0 for what is not zero. */
export function formatWithin(value: number | bigint, dtype: string, room: number): string {
  const exact = formatExact(value, dtype);
  const number = Number(value);
  if (exact.length <= room || !Number.isFinite(number)) return exact;
  for (let digits = Math.min(room, 17); digits > 1; digits--) {
    const plain = number.toPrecision(digits);
    const text = [plain, number.toExponential(digits - 1)].find((each) => each.length <= room);
    if (text !== undefined) return text;
  }
  return number.toExponential(0);
}

/** The smallest of 1, 2, 5, 10, 20 and so on, or of their tenths, that is at least `least`. */
export function roundStep(least: number): number {
  const decade = 10 ** Math.floor(Math.log10(least));
  return decade * ([1, 2, 5].find((factor) => factor * decade >= least) ?? 10);
}

const ROUNDING = 1e-9;

/** The multiples of `step` from `low` to `high`. */
export function roundTicks(low: number, high: number, step: number): number[] {
  const first = Math.ceil(low / step - ROUNDING);
  const count = Math.floor(high / step + ROUNDING) - first + 1;
  return Array.from({ length: Number.isFinite(count) ? count : 0 }, (_, i) => (first + i) * step);
}

/** With just the digits that tell it from a value `step` away. */
export function formatNear(value: number, step: number): string {
  if (value === 0 || !(step > 0)) return formatFloat(value);
  const digits = Math.floor(Math.log10(Math.abs(value))) - Math.floor(Math.log10(step)) + 1;
  const rounded = Number(value.toPrecision(Math.min(17, Math.max(1, digits))));
  return Math.abs(rounded) < 1e-3 || Math.abs(rounded) >= 1e6 ? rounded.toExponential() : String(rounded);
}
