// The design tokens in the forms that a canvas needs.
import { mixed, type Rgb, rgbOf } from "../../lib/colour";
import { FAULTS } from "./source";

export interface Palette {
  text: string;
  dim: string;
  surface: string;
  accent: string;
  grid: string;
  mono: string;
  fault(flags: number): Rgb;
  shade(shade: number): Rgb;
}

const STEPS = 128;

function readPalette(): Palette {
  const style = getComputedStyle(document.documentElement);
  const token = (name: string) => style.getPropertyValue(`--${name}`).trim();
  const rgb = (name: string) => rgbOf(token(name));
  const [negative, zero, positive] = [rgb("heat-negative"), rgb("heat-zero"), rgb("heat-positive")];
  const [nan, infinite] = [rgb("danger"), rgb("value-infinite")];
  const ramp = Array.from({ length: 2 * STEPS + 1 }, (_, step) =>
    mixed(zero, step < STEPS ? negative : positive, Math.abs(step - STEPS) / STEPS),
  );
  return {
    text: token("text"),
    dim: token("text-dim"),
    surface: token("surface"),
    accent: token("accent"),
    grid: token("border"),
    mono: token("font-mono"),
    fault: (flags) => (flags & FAULTS[0].flag ? nan : infinite),
    shade: (shade) => ramp[Math.round((shade + 1) * STEPS)] ?? zero,
  };
}

const palettes = new Map<string, Palette>();

export function paletteOf(theme: string): Palette {
  const palette = palettes.get(theme) ?? readPalette();
  palettes.set(theme, palette);
  return palette;
}
