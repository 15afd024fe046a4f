import { cssColour } from "../../lib/colour";
import type { Palette } from "./palette";

/** A cross for NaN, and a triangle that points the way of each infinity, around the origin. The keys are flags. */
export const GLYPHS: Record<number, string> = {
  1: "M-4.5-2.7-2.7-4.5 0-1.8 2.7-4.5 4.5-2.7 1.8 0 4.5 2.7 2.7 4.5 0 1.8-2.7 4.5-4.5 2.7-1.8 0z",
  2: "M0-4.5 5 4H-5z",
  4: "M0 4.5 5-4H-5z",
};

export const GLYPH_SIZE = 14;

const sprites = new WeakMap<Palette, Map<string, HTMLCanvasElement>>();

function spriteOf(palette: Palette, flag: number): HTMLCanvasElement {
  const made = sprites.get(palette) ?? new Map<string, HTMLCanvasElement>();
  const key = `${flag}@${devicePixelRatio}`;
  const known = made.get(key);
  if (known !== undefined) return known;
  const sprite = document.createElement("canvas");
  sprite.width = sprite.height = Math.ceil(GLYPH_SIZE * devicePixelRatio);
  const context = sprite.getContext("2d");
  if (context !== null) {
    const path = new Path2D(GLYPHS[flag]);
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, sprite.width / 2, sprite.width / 2);
    context.lineJoin = "round";
    context.lineWidth = 3;
    context.strokeStyle = palette.surface;
    context.stroke(path);
    context.fillStyle = cssColour(palette.fault(flag));
    context.fill(path);
  }
  sprites.set(palette, made.set(key, sprite));
  return sprite;
}

/** With a halo, so that it stands out on any colour, its own too. */
export function drawGlyph(
  context: CanvasRenderingContext2D,
  palette: Palette,
  flag: number,
  x: number,
  y: number,
): void {
  const corner = (middle: number) => Math.round(middle - GLYPH_SIZE / 2);
  context.drawImage(spriteOf(palette, flag), corner(x), corner(y), GLYPH_SIZE, GLYPH_SIZE);
}

export function drawRing(
  context: CanvasRenderingContext2D,
  palette: Palette,
  flag: number,
  x: number,
  y: number,
): void {
  context.beginPath();
  context.arc(x, y, GLYPH_SIZE * 0.7, 0, 2 * Math.PI);
  context.lineWidth = 5;
  context.strokeStyle = palette.surface;
  context.stroke();
  context.lineWidth = 2.5;
  context.strokeStyle = cssColour(palette.fault(flag));
  context.stroke();
}
