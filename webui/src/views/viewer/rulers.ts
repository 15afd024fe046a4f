import { pointOf, visibleCells } from "./camera";
import { roundStep, roundTicks } from "./numbers";
import { fontOf, type Scene } from "./paint";
import type { Cell, Plane } from "./plane";

const DIGIT_PIXELS = 7;
const TOP_RULER = 20;
const MIN_ROW_GAP = 13;
const SPARSE_ROW_GAP = 32;

const labelWidth = (length: number) => String(length - 1).length * DIGIT_PIXELS;

/** The room that the rulers take, left of the plane and above it. */
export function marginsOf({ rowAxis, rows }: Plane): { x: number; y: number } {
  return { x: rowAxis === null ? 12 : labelWidth(rows) + 16, y: TOP_RULER };
}

function ticks(from: number, to: number, pixels: number, gap: number): number[] {
  return roundTicks(from, to - 1, roundStep(Math.max(1, gap / pixels)));
}

/** The marked element's own row and column are always labelled, and their neighbours make way. */
export function paintRulers({ context, frame, palette }: Scene, plane: Plane, marked: Cell | null): void {
  const [first, end] = visibleCells(frame);
  const label = (position: number, isMarked: boolean, x: number, y: number) => {
    context.font = `${isMarked ? "bold " : ""}${fontOf(palette)}`;
    context.fillStyle = isMarked ? palette.accent : palette.dim;
    context.fillText(String(position), x, y);
  };
  const withMarked = (all: number[], position: number | undefined, pixels: number, gap: number) =>
    position === undefined ? all : [...all.filter((each) => Math.abs(each - position) * pixels >= gap), position];

  context.textAlign = "center";
  const columnGap = labelWidth(frame.columns) + 6;
  const columns = ticks(first.column, end.column, frame.cellWidth, columnGap + (frame.cellWidth < columnGap ? 24 : 0));
  for (const column of withMarked(columns, marked?.column, frame.cellWidth, columnGap)) {
    const { x } = pointOf(frame, { row: 0, column: column + 0.5 });
    const fits = x >= 0 && x + labelWidth(column + 1) / 2 <= frame.width + 8;
    if (fits && plane.columnAxis !== null) label(column, column === marked?.column, x, -TOP_RULER / 2 + 1);
  }

  context.textAlign = "right";
  const rows = ticks(
    first.row,
    end.row,
    frame.cellHeight,
    frame.cellHeight < MIN_ROW_GAP ? SPARSE_ROW_GAP : MIN_ROW_GAP,
  );
  for (const row of withMarked(rows, marked?.row, frame.cellHeight, MIN_ROW_GAP)) {
    const { y } = pointOf(frame, { row: row + 0.5, column: 0 });
    if (y >= 0 && y <= frame.height && plane.rowAxis !== null) label(row, row === marked?.row, -8, y + 1);
  }
}
