// Which two axes of a tensor are drawn, and where the others are cut.

export type Index = readonly number[];

export interface Cell {
  row: number;
  column: number;
}

export interface Plane {
  shape: Index;
  /** A vector has no row axis, and a scalar has neither. */
  rowAxis: number | null;
  columnAxis: number | null;
  rows: number;
  columns: number;
  /** The position along each axis. It is 0 for the two that are drawn. */
  origin: Index;
}

/** "3,4" from a URL. Anything but `length` finite numbers gives null. */
export function parseNumbers(text: string | undefined, length: number): number[] | null {
  const numbers = text?.split(",").map((part) => (part.trim() === "" ? Number.NaN : Number(part)));
  return numbers?.length === length && numbers.every(Number.isFinite) ? numbers : null;
}

/** Null unless it names an element of a tensor of this shape. Negative positions count from the end, as in NumPy. */
export function parseIndex(text: string | undefined, shape: Index): Index | null {
  const index = parseNumbers(text?.replace(/^\s*[[(]|[\])]\s*$/g, ""), shape.length)?.map((position, axis) =>
    position < 0 ? position + (shape[axis] ?? 0) : position,
  );
  const inside = (position: number, axis: number) =>
    Number.isInteger(position) && position >= 0 && position < (shape[axis] ?? 0);
  return index?.every(inside) ? index : null;
}

/** A smaller square is more likely a convolution's kernel, whose channels say more. */
const MIN_PICTURE_SIDE = 7;

/** The last square, as of a feature map or of attention, or else the last two axes that are longer than 1. */
function defaultAxes(shape: Index): number[] {
  const axes = [...shape.keys()];
  const square = axes
    .filter((axis) => shape[axis] === shape[axis - 1] && (shape[axis] ?? 0) >= MIN_PICTURE_SIDE)
    .at(-1);
  if (square !== undefined && shape.length > 3) return [square - 1, square];
  const ranked = [...axes.filter((axis) => shape[axis] === 1), ...axes.filter((axis) => shape[axis] !== 1)];
  return ranked.slice(-2).sort((a, b) => a - b);
}

export function planeOf(shape: Index, axesText: string | undefined, through: Index | null): Plane {
  const chosen = parseIndex(axesText, [shape.length, shape.length]);
  const axes = chosen !== null && chosen[0] !== chosen[1] ? chosen : defaultAxes(shape);
  const rowAxis = axes.at(-2) ?? null;
  const columnAxis = axes.at(-1) ?? null;
  const length = (axis: number | null) => (axis === null ? 1 : (shape[axis] ?? 1));
  const origin = shape.map((_, axis) => (axes.includes(axis) ? 0 : (through?.[axis] ?? 0)));
  return { shape, rowAxis, columnAxis, rows: length(rowAxis), columns: length(columnAxis), origin };
}

export function isDrawn(plane: Plane, axis: number): boolean {
  return axis === plane.rowAxis || axis === plane.columnAxis;
}

/** A number for each axis: the cell's for the two that are drawn, and else that of `rest`. */
export function spread(plane: Plane, { row, column }: Cell, rest: Index): number[] {
  return rest.map((other, axis) => (axis === plane.rowAxis ? row : axis === plane.columnAxis ? column : other));
}

export function indexOf(plane: Plane, cell: Cell): Index {
  return spread(plane, cell, plane.origin);
}

export function cellOf(plane: Plane, index: Index): Cell {
  const along = (axis: number | null) => (axis === null ? 0 : (index[axis] ?? 0));
  return { row: along(plane.rowAxis), column: along(plane.columnAxis) };
}

export function formatIndex(index: Index): string {
  return `[${index.join(", ")}]`;
}

/** As NumPy writes it: "[2, :, :]". */
export function formatSlice(plane: Plane): string {
  return `[${plane.origin.map((position, axis) => (isDrawn(plane, axis) ? ":" : position)).join(", ")}]`;
}
