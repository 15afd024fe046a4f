// Arithmetic on the design tokens' colours, for what is drawn on a canvas.

export type Rgb = readonly [number, number, number];

/** Of an opaque CSS colour. The build may shorten a token's, so a canvas spells it out again. */
export function rgbOf(colour: string): Rgb {
  const context = new OffscreenCanvas(1, 1).getContext("2d");
  if (context !== null) context.fillStyle = colour;
  const hex = Number.parseInt(String(context?.fillStyle).slice(1), 16);
  return [hex >> 16, (hex >> 8) & 255, hex & 255];
}

/** `share` of the way from one to the other. */
export function mixed(from: Rgb, to: Rgb, share: number): Rgb {
  const channel = (i: 0 | 1 | 2) => Math.round(from[i] + (to[i] - from[i]) * share);
  return [channel(0), channel(1), channel(2)];
}

export function cssColour(colour: Rgb): string {
  return `rgb(${colour.join(" ")})`;
}
