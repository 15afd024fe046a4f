// A plane is fetched in tiles that lie on a fixed grid for each level of detail, so panning reuses them.
import { type Frame, visibleCells } from "./camera";
import { type Cell, cellOf, isDrawn, type Plane, spread } from "./plane";
import type { Cells, Window } from "./source";
import type { Loaded } from "./window-cache";

const TILE_CELLS = 128;

/** Smaller cells could fall between pixels, and take a spike with them. */
const MIN_CELL_PIXELS = 1.25;

/** A loaded window, seen as rows and columns. */
export interface PlaneTile {
  cells: Cells;
  /** Its first element, the one past its last, and the elements to a cell. */
  start: Cell;
  end: Cell;
  block: Cell;
  rows: number;
  columns: number;
  stride: Cell;
}

export function blockOf({ cellWidth, cellHeight }: Frame): Cell {
  const along = (pixels: number) => 2 ** Math.max(0, Math.ceil(Math.log2(MIN_CELL_PIXELS / pixels)));
  return { row: along(cellHeight), column: along(cellWidth) };
}

export function windowAround(plane: Plane, { row, column }: Cell, block: Cell): Window {
  const span = { row: block.row * TILE_CELLS, column: block.column * TILE_CELLS };
  const start = { row: row - (row % span.row), column: column - (column % span.column) };
  const count = {
    row: Math.min(span.row, plane.rows - start.row),
    column: Math.min(span.column, plane.columns - start.column),
  };
  const ones = plane.shape.map(() => 1);
  return {
    start: spread(plane, start, plane.origin),
    count: spread(plane, count, ones),
    block: spread(plane, block, ones),
  };
}

export function windowsOn(plane: Plane, frame: Frame): Window[] {
  const block = blockOf(frame);
  const [first, end] = visibleCells(frame);
  const starts = (from: number, to: number, span: number) => {
    const skipped = Math.floor(from / span);
    return Array.from({ length: Math.ceil(to / span) - skipped }, (_, i) => (skipped + i) * span);
  };
  const columns = starts(first.column, end.column, block.column * TILE_CELLS);
  return starts(first.row, end.row, block.row * TILE_CELLS).flatMap((row) =>
    columns.map((column) => windowAround(plane, { row, column }, block)),
  );
}

export function liesIn(plane: Plane, { start, count }: Window): boolean {
  return plane.origin.every((at, axis) => isDrawn(plane, axis) || (start[axis] === at && count[axis] === 1));
}

export function tileOf(plane: Plane, { window, cells }: Loaded): PlaneTile {
  const lengths = (each: readonly number[]) => {
    const { row, column } = cellOf(plane, each);
    return { row: row || 1, column: column || 1 };
  };
  const start = cellOf(plane, window.start);
  const count = lengths(window.count);
  const size = lengths(cells.shape);
  return {
    cells,
    start,
    end: { row: start.row + count.row, column: start.column + count.column },
    block: lengths(window.block),
    rows: size.row,
    columns: size.column,
    stride: cellOf(plane, cells.strides),
  };
}

/** Where the tile keeps the cell that covers an element. */
export function offsetOf({ start, block, stride }: PlaneTile, { row, column }: Cell): number {
  return (
    Math.floor((row - start.row) / block.row) * stride.row +
    Math.floor((column - start.column) / block.column) * stride.column
  );
}

export function valueAt({ integers, values }: Cells, offset: number): number | bigint {
  return integers?.[offset] ?? values[offset] ?? Number.NaN;
}

/** A place that needs a glyph, in elements. */
export interface Mark extends Cell {
  flag: number;
}

/** One mark for each kind of fault in each group of cells, in the middle of those that hold it. */
export function marksOf(tile: PlaneTile, group: Cell): Mark[] {
  const { cells, start, end, block, stride } = tile;
  const marks: Mark[] = [];
  if (!cells.flags.some(Boolean)) return marks;
  for (let top = 0; top < tile.rows; top += group.row) {
    for (let left = 0; left < tile.columns; left += group.column) {
      for (let flag = 4; flag >= 1; flag >>= 1) {
        let found = 0;
        let rowSum = 0;
        let columnSum = 0;
        for (let row = top; row < Math.min(tile.rows, top + group.row); row++) {
          for (let column = left; column < Math.min(tile.columns, left + group.column); column++) {
            if (((cells.flags[row * stride.row + column * stride.column] ?? 0) & flag) === 0) continue;
            found++;
            rowSum += row;
            columnSum += column;
          }
        }
        if (found === 0) continue;
        const row = Math.min(end.row - 0.5, start.row + (rowSum / found + 0.5) * block.row);
        const column = Math.min(end.column - 0.5, start.column + (columnSum / found + 0.5) * block.column);
        marks.push({ flag, row, column });
      }
    }
  }
  return marks;
}

/** The block that holds an element, and `reach` more on each side. */
export function windowNear(plane: Plane, { row, column }: Cell, block: Cell, reach: Cell): Omit<Window, "block"> {
  const corner = { row: row - (row % block.row), column: column - (column % block.column) };
  const start = { row: Math.max(0, corner.row - reach.row), column: Math.max(0, corner.column - reach.column) };
  const count = {
    row: Math.min(plane.rows, corner.row + block.row + reach.row) - start.row,
    column: Math.min(plane.columns, corner.column + block.column + reach.column) - start.column,
  };
  const ones = plane.shape.map(() => 1);
  return { start: spread(plane, start, plane.origin), count: spread(plane, count, ones) };
}
