import type { Feature } from "../../api/types";

/** How a feature's values lie as an image. `strides` are those of y, x and the channel. */
export interface Picture {
  width: number;
  height: number;
  channels: number;
  strides: [number, number, number];
  /** Width over height, before thinning. */
  aspect: number;
}

const SHORTEST_SIDE = 8;
const CHANNELS = [1, 3, 4];
/** A flat row is taken for an image only at the sizes of MNIST, CIFAR and their kin. Any square would catch embeddings. */
const FLAT_IMAGES: Record<number, number[]> = { 784: [28, 28], 3072: [3, 32, 32] };

export function pictureOf({ shape, shown, dtype }: Pick<Feature, "shape" | "shown" | "dtype">): Picture | null {
  if (!/^(b?float|uint8)/.test(dtype)) return null;
  const flat = shape.length === 1 ? FLAT_IMAGES[shape[0] ?? 0] : undefined;
  const [a = 0, b = 0, c = 1] = flat ?? shown;
  const [fullA = 0, fullB = 0, fullC = 1] = flat ?? shape;
  const rank = (flat ?? shape).length;
  if (rank !== 2 && rank !== 3) return null;
  if (CHANNELS.includes(fullC) && Math.min(fullA, fullB) >= SHORTEST_SIDE)
    return { height: a, width: b, channels: c, strides: [b * c, c, 1], aspect: fullB / fullA };
  if (CHANNELS.includes(fullA) && Math.min(fullB, fullC) >= SHORTEST_SIDE)
    return { height: b, width: c, channels: a, strides: [c, 1, b * c], aspect: fullC / fullB };
  return null;
}

/** RGBA, stretched over the finite range, which undoes a normalisation. `bad` lists the pixels that hold NaN or Inf. */
export function paint(values: readonly number[], { width, height, channels, strides }: Picture) {
  const finite = values.filter(Number.isFinite);
  const low = finite.reduce((a, b) => Math.min(a, b), Infinity);
  const span = finite.reduce((a, b) => Math.max(a, b), low) - low || 1;
  const pixels = new Uint8ClampedArray(width * height * 4).fill(255);
  const bad: { x: number; y: number }[] = [];
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const at = (channel: number) => values[y * strides[0] + x * strides[1] + channel * strides[2]] ?? 0;
      const colour = channels < 3 ? [at(0), at(0), at(0)] : [at(0), at(1), at(2)];
      pixels.set(
        colour.map((value) => (255 * (value - low)) / span),
        (y * width + x) * 4,
      );
      if (![...colour, at(channels - 1)].every(Number.isFinite)) bad.push({ x, y });
    }
  }
  return { pixels, bad };
}
