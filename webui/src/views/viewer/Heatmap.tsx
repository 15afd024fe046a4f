import { useLayoutEffect, useRef } from "preact/hooks";
import type { Size } from "../../lib/geometry";
import { nonFiniteCount } from "../../lib/tensors";
import { pixelRatio } from "../../state/pixel-ratio";
import { theme } from "../../state/theme";
import { type Frame, showsNumbers, visibleCells } from "./camera";
import { sampleNotice } from "./notices";
import { paintBars, paintColours, paintGrid, paintMarks, paintNumbers, paintOutline, type Scene } from "./paint";
import { paletteOf } from "./palette";
import { type Cell, cellOf, formatSlice } from "./plane";
import { marginsOf, paintRulers } from "./rulers";
import { liesIn, type PlaneTile, tileOf, windowsOn } from "./tiles";
import type { Viewing } from "./viewing";
import type { WindowCache } from "./window-cache";

interface Props extends Viewing {
  cache: WindowCache;
  size: Size;
  frame: Frame;
  hovered: Cell | null;
}

const FEW_FAULTS = 16;

/** Tiles of other zooms stand in for those that are on their way. The finest is drawn last. */
function standIns({ cache, plane, frame }: Props): PlaneTile[] {
  const [first, end] = visibleCells(frame);
  const area = ({ block }: PlaneTile) => block.row * block.column;
  return cache
    .all()
    .filter(({ window }) => liesIn(plane, window))
    .map((loaded) => tileOf(plane, loaded))
    .filter((tile) => tile.start.row < end.row && tile.end.row > first.row)
    .filter((tile) => tile.start.column < end.column && tile.end.column > first.column)
    .sort((a, b) => area(b) - area(a));
}

function paint(
  canvas: HTMLCanvasElement,
  props: Props,
  tiles: PlaneTile[],
  beneath: PlaneTile[],
  themeName: string,
  ratio: number,
): void {
  const { size, frame, plane, scale, dtype, marked, hovered } = props;
  const margins = marginsOf(plane);
  canvas.width = Math.round(size.width * ratio);
  canvas.height = Math.round(size.height * ratio);
  const context = canvas.getContext("2d");
  if (context === null) return;
  context.scale(ratio, ratio);
  context.translate(margins.x, margins.y);
  context.imageSmoothingEnabled = false;
  context.textBaseline = "middle";
  const scene: Scene = { context, frame, scale, dtype, palette: paletteOf(themeName) };
  const markedCell = marked && cellOf(plane, marked);
  paintRulers(scene, plane, markedCell);
  if (plane.rows === 1 && plane.columns > 1) paintBars(scene, tiles);

  const width = Math.min(frame.width, frame.columns * frame.cellWidth);
  const height = Math.min(frame.height, frame.rows * frame.cellHeight);
  const clipped = (overhang: number, draw: () => void) => {
    context.save();
    context.beginPath();
    context.rect(-overhang, -overhang, width + 2 * overhang, height + 2 * overhang);
    context.clip();
    draw();
    context.restore();
  };
  context.strokeStyle = scene.palette.grid;
  context.strokeRect(-0.5, -0.5, Math.round(width) + 1, Math.round(height) + 1);
  clipped(0, () => {
    for (const tile of [...beneath, ...tiles]) paintColours(scene, tile);
    paintGrid(scene);
    if (showsNumbers(frame)) for (const tile of tiles) paintNumbers(scene, tile);
  });
  const ringed = nonFiniteCount(props.summary) <= FEW_FAULTS;
  if (!showsNumbers(frame)) for (const tile of [...beneath, ...tiles]) paintMarks(scene, tile, ringed);
  clipped(3, () => {
    if (hovered !== null) paintOutline(scene, hovered, 1);
    if (markedCell !== null) paintOutline(scene, markedCell, 2);
  });
}

/** Fetches and draws what the frame takes in. */
export function Heatmap(props: Props) {
  const { cache, plane, frame, size } = props;
  const canvas = useRef<HTMLCanvasElement>(null);
  const themeName = theme.value;
  const ratio = pixelRatio.value;
  const windows = windowsOn(plane, frame);
  const tiles = cache.among(windows).map((loaded) => tileOf(plane, loaded));
  const complete = tiles.length === windows.length;

  useLayoutEffect(() => {
    cache.want(windows);
    const beneath = complete ? [] : standIns(props);
    // With nothing to draw yet, the last picture stays, so that a slider plays like a film.
    if (tiles.length + beneath.length === 0) return undefined;
    const request = requestAnimationFrame(
      () => canvas.current && paint(canvas.current, props, tiles, beneath, themeName, ratio),
    );
    return () => cancelAnimationFrame(request);
  });

  const [first, end] = visibleCells(frame);
  const seen = `rows ${first.row} to ${end.row - 1}, columns ${first.column} to ${end.column - 1}`;
  return (
    <>
      <canvas
        ref={canvas}
        role="img"
        aria-label={`${showsNumbers(frame) ? "Numbers" : "Heatmap"} of ${formatSlice(plane)}, ${seen}`}
        aria-busy={tiles.length === 0 && cache.error.value === null}
        style={{ width: size.width, height: size.height }}
      />
      {tiles.some(({ cells }) => !cells.exact) && (
        <span class="badge warning viewer-progress">{sampleNotice(props.summary)}</span>
      )}
      {!complete && tiles.length === 0 && cache.error.value === null && (
        <span class="badge viewer-progress">Loading…</span>
      )}
    </>
  );
}
