// What part of a plane is on the screen. Lengths are CSS pixels, and positions count elements.
import type { Point, Size } from "../../lib/geometry";
import { clamp } from "../../lib/geometry";
import { type Cell, parseNumbers } from "./plane";

export interface Extent {
  rows: number;
  columns: number;
}

/** The position in the middle of the screen, and the height of an element. It suits a screen of any size. */
export interface Camera extends Cell {
  zoom: number;
}

/** A camera as it applies to one plane on one screen. */
export interface Frame extends Size, Extent {
  top: number;
  left: number;
  cellWidth: number;
  cellHeight: number;
  zoom: number;
}

export const FIT: Camera = { row: 0, column: 0, zoom: 0 };
const READING_ZOOM = 22;
const MAX_ZOOM = 34;
const MAX_FITTED_ZOOM = 26;

/** Elements are square up to this size. Past it they widen, to make room for a number. */
const SQUARE_ZOOM = 6;
const WIDENING = 4;

const widthAt = (zoom: number) => zoom + Math.max(0, zoom - SQUARE_ZOOM) * (WIDENING - 1);
const zoomAt = (width: number) => Math.min(width, SQUARE_ZOOM + (width - SQUARE_ZOOM) / WIDENING);

export function showsNumbers({ cellWidth, cellHeight }: Pick<Frame, "cellWidth" | "cellHeight">): boolean {
  return cellWidth >= 52 && cellHeight >= 13;
}

/** The plane is stretched to fill the screen. A square one stays square, unless stretching shows its numbers. */
function fittedCell({ rows, columns }: Extent, { width, height }: Size): [number, number] {
  const cellWidth = Math.min(width / columns, widthAt(MAX_FITTED_ZOOM));
  const cellHeight = Math.min(height / rows, MAX_FITTED_ZOOM);
  const side = Math.min(cellWidth, cellHeight);
  return rows === columns && !showsNumbers({ cellWidth, cellHeight }) ? [side, side] : [cellWidth, cellHeight];
}

/** Neither axis shrinks past its fit, so a plane of 10,000 by 10 zooms along its rows alone. */
export function frameOf(camera: Camera, { rows, columns }: Extent, { width, height }: Size): Frame {
  const [fittedWidth, fittedHeight] = fittedCell({ rows, columns }, { width, height });
  const zoom = clamp(camera.zoom, Math.min(fittedHeight, zoomAt(fittedWidth)), MAX_ZOOM);
  // A few columns all stay in sight, if that leaves room for their numbers.
  const keepsFit = zoom <= MAX_FITTED_ZOOM && showsNumbers({ cellWidth: fittedWidth, cellHeight: READING_ZOOM });
  const cellWidth = keepsFit ? fittedWidth : Math.max(fittedWidth, widthAt(zoom));
  const cellHeight = Math.max(fittedHeight, zoom);
  const start = (middle: number, seen: number, length: number) =>
    clamp(middle - seen / 2, 0, Math.max(0, length - seen));
  const top = start(camera.row, height / cellHeight, rows);
  const left = start(camera.column, width / cellWidth, columns);
  return { width, height, rows, columns, top, left, cellWidth, cellHeight, zoom };
}

export function cameraOf(frame: Frame): Camera {
  return { ...positionAt(frame, { x: frame.width / 2, y: frame.height / 2 }), zoom: frame.zoom };
}

export function positionAt(frame: Frame, { x, y }: Point): Cell {
  return { row: frame.top + y / frame.cellHeight, column: frame.left + x / frame.cellWidth };
}

export function pointOf(frame: Frame, { row, column }: Cell): Point {
  return { x: (column - frame.left) * frame.cellWidth, y: (row - frame.top) * frame.cellHeight };
}

export function cellAt(frame: Frame, point: Point): Cell | null {
  const { row, column } = positionAt(frame, point);
  const inside = point.x >= 0 && point.y >= 0 && row < frame.rows && column < frame.columns;
  return inside ? { row: Math.floor(row), column: Math.floor(column) } : null;
}

/** The first element on the screen, and the one past the last. */
export function visibleCells(frame: Frame): [Cell, Cell] {
  const end = positionAt(frame, { x: frame.width, y: frame.height });
  return [
    { row: Math.floor(frame.top), column: Math.floor(frame.left) },
    { row: Math.min(frame.rows, Math.ceil(end.row)), column: Math.min(frame.columns, Math.ceil(end.column)) },
  ];
}

/** Zooms by `factor`, and brings what was under `from` to `to`. That is a drag, a turn of the wheel or a pinch. */
export function moved(frame: Frame, from: Point, to: Point, factor: number): Camera {
  const held = positionAt(frame, from);
  const { zoom, cellWidth, cellHeight } = frameOf({ ...held, zoom: frame.zoom * factor }, frame, frame);
  const row = held.row + (frame.height / 2 - to.y) / cellHeight;
  const column = held.column + (frame.width / 2 - to.x) / cellWidth;
  return { row, column, zoom };
}

export function closeUp({ row, column }: Cell): Camera {
  return { row: row + 0.5, column: column + 0.5, zoom: READING_ZOOM };
}

/** The shortest pan that shows all of `cell`. */
export function revealing(frame: Frame, cell: Cell): Camera {
  const { row, column, zoom } = cameraOf(frame);
  const near = (middle: number, position: number, seen: number) =>
    clamp(middle, position + 1 - seen / 2, position + seen / 2);
  return {
    row: near(row, cell.row, frame.height / frame.cellHeight),
    column: near(column, cell.column, frame.width / frame.cellWidth),
    zoom,
  };
}

export function isFitted(frame: Frame): boolean {
  return frame.zoom <= frameOf(FIT, frame, frame).zoom;
}

export function formatCamera(camera: Camera): string {
  if (camera.zoom === 0) return "fit";
  return [camera.row.toFixed(2), camera.column.toFixed(2), camera.zoom.toPrecision(4)].map(Number).join(",");
}

/** A link that marks an element and says nothing of the zoom shows that element up close. */
export function parseCamera(text: string | undefined, marked: Cell | null): Camera {
  const [row, column, zoom] = parseNumbers(text, 3) ?? [];
  if (row !== undefined && column !== undefined && zoom !== undefined) return { row, column, zoom };
  return marked === null || text === "fit" ? FIT : closeUp(marked);
}
