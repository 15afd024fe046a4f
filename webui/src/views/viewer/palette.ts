// The design tokens in the forms that a canvas needs.
import { FAULTS } from "./source";

type Rgb = readonly [number, number, number];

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

export const cssColour = (colour: Rgb) => `rgb(${colour.join(" ")})`;

/** The build may shorten a colour, so the canvas spells it out again. */
function rgbOf(context: CanvasRenderingContext2D | null, colour: string): Rgb {
  if (context !== null) context.fillStyle = colour;
  const hex = Number.parseInt(String(context?.fillStyle).slice(1), 16);
  return [hex >> 16, (hex >> 8) & 255, hex & 255];
}

function readPalette(): Palette {
  const style = getComputedStyle(document.documentElement);
  const token = (name: string) => style.getPropertyValue(`--${name}`).trim();
  const context = document.createElement("canvas").getContext("2d");
  const rgb = (name: string) => rgbOf(context, token(name));
  const [negative, zero, positive] = [rgb("heat-negative"), rgb("heat-zero"), rgb("heat-positive")];
  const [nan, infinite] = [rgb("danger"), rgb("value-infinite")];
  const ramp = Array.from({ length: 2 * STEPS + 1 }, (_, step): Rgb => {
    const end = step < STEPS ? negative : positive;
    const mix = (i: 0 | 1 | 2) => Math.round(zero[i] + ((end[i] - zero[i]) * Math.abs(step - STEPS)) / STEPS);
    return [mix(0), mix(1), mix(2)];
  });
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
