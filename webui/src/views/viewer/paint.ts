// Draws the heatmap. The context's origin is the plane's corner, and the rulers lie at negative coordinates.

import { cssColour } from "../../lib/colour";
import { clamp } from "../../lib/geometry";
import { type Frame, pointOf, visibleCells } from "./camera";
import { drawGlyph, drawRing, GLYPH_SIZE } from "./glyphs";
import { formatWithin, isFloat } from "./numbers";
import type { Palette } from "./palette";
import type { Cell } from "./plane";
import { type Scale, shadeOf } from "./scale";
import type { Cells } from "./source";
import { type Mark, marksOf, offsetOf, type PlaneTile, valueAt } from "./tiles";

export interface Scene {
  context: CanvasRenderingContext2D;
  frame: Frame;
  scale: Scale;
  palette: Palette;
  dtype: string;
}

const FONT_PIXELS = 11;
const CELL_PADDING = 12;
const MIN_GRID_PIXELS = 8;
/** The colours fade by this much under numbers, so that one ink can be read on all of them. */
const VEIL = 0.55;

export const fontOf = (palette: Palette) => `${FONT_PIXELS}px ${palette.mono}`;

/** The elements of a tile that are on the screen. */
function visiblePart(frame: Frame, { start, end }: PlaneTile): [Cell, Cell] {
  const [first, last] = visibleCells(frame);
  return [
    { row: Math.max(start.row, first.row), column: Math.max(start.column, first.column) },
    { row: Math.min(end.row, last.row), column: Math.min(end.column, last.column) },
  ];
}

/** Keeps one thing that was made of each tile, for as long as what it depends on stays the same. */
function perTile<Made>() {
  const kept = new WeakMap<Cells, { inputs: unknown[]; made: Made }>();
  return ({ cells, stride, rows }: PlaneTile, others: unknown[], make: () => Made): Made => {
    const inputs = [stride.row, rows, ...others];
    const known = kept.get(cells);
    if (known?.inputs.every((input, i) => input === inputs[i])) return known.made;
    const made = make();
    kept.set(cells, { inputs, made });
    return made;
  };
}

const keptPicture = perTile<HTMLCanvasElement>();
const keptMarks = perTile<Mark[]>();

/** A pixel for each cell. */
export function pictureOf(rows: number, columns: number, colourAt: (row: number, column: number) => readonly number[]) {
  const image = new ImageData(columns, rows);
  image.data.fill(255);
  for (let row = 0, at = 0; row < rows; row++) {
    for (let column = 0; column < columns; column++, at += 4) {
      const colour = colourAt(row, column);
      for (let channel = 0; channel < 3; channel++) image.data[at + channel] = colour[channel] ?? 0;
    }
  }
  const canvas = document.createElement("canvas");
  canvas.width = columns;
  canvas.height = rows;
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  return canvas;
}

function colourOf({ scale, palette }: Scene, { flags, values }: Cells, offset: number) {
  const fault = flags[offset] ?? 0;
  return fault ? palette.fault(fault) : palette.shade(shadeOf(scale, values[offset] ?? 0));
}

export function paintColours(scene: Scene, tile: PlaneTile): void {
  const { context, frame, scale, palette } = scene;
  const { cells, start, block, stride } = tile;
  const [from, to] = visiblePart(frame, tile);
  if (from.row >= to.row || from.column >= to.column) return;
  const picture = keptPicture(tile, [scale, palette], () =>
    pictureOf(tile.rows, tile.columns, (row, column) =>
      colourOf(scene, cells, row * stride.row + column * stride.column),
    ),
  );
  // Whole cells only, and no more than are seen: a coarse tile may be millions of pixels wide at this zoom.
  const top = Math.floor((from.row - start.row) / block.row);
  const left = Math.floor((from.column - start.column) / block.column);
  const bottom = Math.ceil((to.row - start.row) / block.row);
  const right = Math.ceil((to.column - start.column) / block.column);
  const corner = (row: number, column: number) => {
    const { x, y } = pointOf(frame, { row: start.row + row * block.row, column: start.column + column * block.column });
    return { x: snap(x), y: snap(y) };
  };
  const near = corner(top, left);
  const far = corner(bottom, right);
  context.drawImage(picture, left, top, right - left, bottom - top, near.x, near.y, far.x - near.x, far.y - near.y);
}

const snap = (pixels: number) => Math.round(pixels * devicePixelRatio) / devicePixelRatio;

export function paintGrid({ context, frame, palette }: Scene): void {
  if (Math.min(frame.cellWidth, frame.cellHeight) < MIN_GRID_PIXELS) return;
  const [first, end] = visibleCells(frame);
  context.fillStyle = palette.surface;
  context.globalAlpha = 0.6;
  for (let row = first.row + 1; row < end.row; row++) {
    context.fillRect(0, snap(pointOf(frame, { row, column: 0 }).y), frame.width, 1);
  }
  for (let column = first.column + 1; column < end.column; column++) {
    context.fillRect(snap(pointOf(frame, { row: 0, column }).x), 0, 1, frame.height);
  }
  context.globalAlpha = 1;
}

export function paintNumbers({ context, frame, palette, dtype }: Scene, tile: PlaneTile): void {
  const [from, to] = visiblePart(frame, tile);
  const near = pointOf(frame, from);
  const far = pointOf(frame, to);
  context.fillStyle = palette.surface;
  context.globalAlpha = VEIL;
  context.fillRect(snap(near.x), snap(near.y), snap(far.x) - snap(near.x), snap(far.y) - snap(near.y));
  context.globalAlpha = 1;
  context.font = fontOf(palette);
  context.textAlign = "right";
  const room = Math.floor((frame.cellWidth - CELL_PADDING) / context.measureText("0").width);
  for (let row = from.row; row < to.row; row++) {
    for (let column = from.column; column < to.column; column++) {
      const offset = offsetOf(tile, { row, column });
      const value = valueAt(tile.cells, offset);
      const flag = tile.cells.flags[offset] ?? 0;
      const { x, y } = pointOf(frame, { row: row + 0.5, column: column + 1 });
      if (flag !== 0) {
        context.strokeStyle = cssColour(palette.fault(flag));
        context.strokeRect(
          snap(x - frame.cellWidth) + 1.5,
          snap(y - frame.cellHeight / 2) + 1.5,
          frame.cellWidth - 2,
          frame.cellHeight - 2,
        );
        drawGlyph(context, palette, flag, x - frame.cellWidth + GLYPH_SIZE * 0.7, y);
      }
      context.fillStyle = value === 0 ? palette.dim : palette.text;
      // The place of the sign stays empty, so that the points of a column line up.
      const text = formatWithin(value, dtype, isFloat(dtype) && value > 0 ? room - 1 : room);
      context.fillText(text, x - CELL_PADDING / 2, y + 1, frame.cellWidth - CELL_PADDING);
    }
  }
}

/** With `ringed`, each also gets a ring, so that a lone one catches the eye in a busy picture. */
export function paintMarks({ context, frame, palette }: Scene, tile: PlaneTile, ringed: boolean): void {
  const cellsToAGlyph = (pixels: number) => 2 ** Math.max(0, Math.ceil(Math.log2((GLYPH_SIZE - 2) / pixels)));
  const row = cellsToAGlyph(frame.cellHeight * tile.block.row);
  const column = cellsToAGlyph(frame.cellWidth * tile.block.column);
  // In a wide cell each kind has its own lane, so that none covers another.
  const lane = Math.min(
    GLYPH_SIZE,
    Math.max(0, frame.cellHeight < GLYPH_SIZE ? (frame.cellWidth - GLYPH_SIZE) / 2 : 0),
  );
  for (const mark of keptMarks(tile, [row, column], () => marksOf(tile, { row, column }))) {
    const { x, y } = pointOf(frame, mark);
    if (x < -frame.cellWidth / 2 || x > frame.width + frame.cellWidth / 2) continue;
    if (y < -frame.cellHeight / 2 || y > frame.height + frame.cellHeight / 2) continue;
    const shift = mark.flag === 1 ? 0 : mark.flag === 2 ? lane : -lane;
    const at = [clamp(x + shift, 0, frame.width), clamp(y, 0, frame.height)] as const;
    if (ringed) drawRing(context, palette, mark.flag, ...at);
    drawGlyph(context, palette, mark.flag, ...at);
  }
}

/** A single row leaves room below it, where each cell gets a bar. */
export function paintBars(scene: Scene, tiles: readonly PlaneTile[]): void {
  const { context, frame, scale, palette } = scene;
  const top = frame.cellHeight + 16;
  const height = frame.height - top;
  const [up, down] = [scale.high > 0 ? 1 : 0, scale.low < 0 ? 1 : 0];
  if (height < 24 || up + down === 0) return;
  const reach = height / (up + down);
  const baseline = snap(top + up * reach);
  for (const tile of tiles) {
    const [from, to] = visiblePart(frame, tile);
    const step = tile.block.column;
    const width = step * frame.cellWidth;
    for (let column = from.column - (from.column % step); column < to.column; column += step) {
      const value = tile.cells.values[offsetOf(tile, { row: 0, column })] ?? 0;
      if (!Number.isFinite(value)) continue;
      const gap = width > 4 ? width * 0.15 : 0;
      context.fillStyle = cssColour(palette.shade(Math.sign(value) * 0.7));
      context.fillRect(
        pointOf(frame, { row: 0, column }).x + gap,
        baseline,
        width - 2 * gap,
        -shadeOf(scale, value) * reach,
      );
    }
  }
  context.fillStyle = palette.dim;
  context.fillRect(0, baseline, frame.columns * frame.cellWidth, 1 / devicePixelRatio);
}

/** A box that stays large enough to see, however small the element is. */
export function paintOutline({ context, frame, palette }: Scene, cell: Cell, thickness: number): void {
  const { x, y } = pointOf(frame, { row: cell.row + 0.5, column: cell.column + 0.5 });
  const width = Math.max(frame.cellWidth, 7);
  const height = Math.max(frame.cellHeight, 7);
  for (const [colour, lineWidth] of [
    [palette.surface, thickness + 2],
    [palette.text, thickness],
  ] as const) {
    context.strokeStyle = colour;
    context.lineWidth = lineWidth;
    context.strokeRect(snap(x - width / 2), snap(y - height / 2), width, height);
  }
}
