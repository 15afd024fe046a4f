import type { JsonNumber } from "../../../api/types";

/** As a person would type it, to the digits that a float32 is sure of: 0.025, 1e-4. */
export function settingText(setting: JsonNumber): string {
  const exact = Number(setting);
  const value = Number.isInteger(exact) ? exact : Number(exact.toPrecision(6));
  return value !== 0 && Math.abs(value) < 1e-3 ? value.toExponential() : String(value);
}

export function scaled(text: string, factor: number): string {
  return settingText(Number(text) * factor);
}
