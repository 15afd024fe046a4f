// The ways in which a shape can be read as a series of images.
import type { Index } from "./plane";
import type { Window } from "./source";

export interface ImageLayout {
  /** Names it in the URL. */
  id: string;
  label: string;
  height: number;
  width: number;
  channels: number;
  /** The axes that one image spans, in the tensor's order. Each combination of the others is an image. */
  axes: number[];
  channelsFirst: boolean;
}

/** A flat image is read whole, so it must fit one tile. */
const MAX_FLAT_ELEMENTS = 262_144;
const MIN_FLAT_SIDE = 5;
const MAX_SIDE = 256;

function layout(axes: number[], height: number, width: number, channels = 1, channelsFirst = false): ImageLayout {
  const lengths =
    channels === 1 ? [height, width] : channelsFirst ? [channels, height, width] : [height, width, channels];
  return {
    id: `${axes.join("-")}${channels === 1 ? "" : channelsFirst ? "chw" : "hwc"}`,
    label: `${lengths.join("×")}${channels === 1 ? "" : " colour"}, ${axes.length === 1 ? "axis" : "axes"} ${axes.join(", ")}`,
    height,
    width,
    channels,
    axes,
    channelsFirst,
  };
}

/** The likeliest comes first. */
export function imageLayouts(shape: Index): ImageLayout[] {
  const colour: ImageLayout[] = [];
  const grey: ImageLayout[] = [];
  const flat: ImageLayout[] = [];
  for (let axis = shape.length - 1; axis >= 0; axis--) {
    const [a = 0, b = 0, c = 0] = shape.slice(axis);
    if (a > 1 && b > 1 && c === 3) colour.push(layout([axis, axis + 1, axis + 2], a, b, 3));
    if (a === 3 && b > 1 && c > 1) colour.push(layout([axis, axis + 1, axis + 2], b, c, 3, true));
    if (a > 1 && b > 1) grey.push(layout([axis, axis + 1], a, b));
    for (const channels of a <= MAX_FLAT_ELEMENTS ? [1, 3] : []) {
      const side = Math.sqrt(a / channels);
      if (!Number.isInteger(side) || side < MIN_FLAT_SIDE) continue;
      flat.push(layout([axis], side, side, channels));
      if (channels === 3) flat.push(layout([axis], side, side, channels, true));
    }
  }
  // Real images are nearly square, and a matrix is more often a batch of flat ones than one picture.
  const oddness = ({ height, width }: ImageLayout) => Math.abs(Math.log(height / width));
  const spatial = [...colour, ...grey].sort((a, b) => oddness(a) - oddness(b));
  flat.sort((a, b) => b.height - a.height);
  return shape.length <= 2 ? [...flat, ...spatial] : [...spatial, ...flat];
}

export function imageCount(shape: Index, { axes }: ImageLayout): number {
  return shape.reduce((count, length, axis) => (axes.includes(axis) ? count : count * length), 1);
}

/** The first element of an image. They are numbered in row-major order of the axes that they do not span. */
export function imageOrigin(shape: Index, { axes }: ImageLayout, number: number): number[] {
  const origin = shape.map(() => 0);
  let rest = number;
  for (const [axis, length] of [...shape.entries()].reverse()) {
    if (axes.includes(axis)) continue;
    origin[axis] = rest % length;
    rest = Math.floor(rest / length);
  }
  return origin;
}

export function imageHolding(shape: Index, { axes }: ImageLayout, index: Index): number {
  return shape.reduce(
    (number, length, axis) => (axes.includes(axis) ? number : number * length + (index[axis] ?? 0)),
    0,
  );
}

/** How many elements go to a pixel, down and across. */
function reduction({ axes, height, width }: ImageLayout): [number, number] {
  return axes.length === 1 ? [1, 1] : [Math.ceil(height / MAX_SIDE), Math.ceil(width / MAX_SIDE)];
}

export function imageWindow(shape: Index, image: ImageLayout, number: number): Window {
  const block = shape.map(() => 1);
  const [rowAxis, columnAxis] = image.axes.slice(image.channelsFirst ? 1 : 0);
  if (rowAxis !== undefined && columnAxis !== undefined) [block[rowAxis], block[columnAxis]] = reduction(image);
  const count = shape.map((length, axis) => (image.axes.includes(axis) ? length : 1));
  return { start: imageOrigin(shape, image, number), count, block };
}

/** The size of what `imageWindow` fetches, and the strides of its rows, columns and channels. */
export function imageGrid(image: ImageLayout) {
  const [down, across] = reduction(image);
  const rows = Math.ceil(image.height / down);
  const columns = Math.ceil(image.width / across);
  const stride = image.channelsFirst
    ? { row: columns, column: 1, channel: rows * columns }
    : { row: columns * image.channels, column: image.channels, channel: 1 };
  return { rows, columns, stride };
}
