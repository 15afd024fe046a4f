// How the lines of one chart are drawn.

import type { Chart } from "../../api/types";
import { formatFloat } from "../../lib/format";
import { clamp } from "../../lib/geometry";
import { type Line, lineOf, outlinesOf, smoothed, stepsWhere } from "./line";
import { clipped, type Surface, write } from "./paint";
import type { Panel } from "./panels";
import { type Scale, type ScaleChoice, scaleOf } from "./scale";

/** One session's data. `colour` is a token. */
export interface Run {
  id: string;
  colour: string;
  chart: Chart;
}

interface Stroke {
  line: Line;
  /** The steps in a column, if the line is thinned. */
  width?: number;
  colour: string;
  style: keyof typeof STYLES;
}

export interface Drawing {
  scale: Scale;
  strokes: Stroke[];
  /** Steps with a value that is not finite. */
  crosses: { steps: number[]; colour: string; alpha: number }[];
}

/** From back to front. */
const STYLES = {
  abandoned: { width: 1, alpha: 0.55 },
  behind: { width: 1, alpha: 0.3 },
  bound: { width: 1, alpha: 0.5 },
  dense: { width: 1, alpha: 0.9 },
  main: { width: 1.5, alpha: 1 },
};
const ORDER = Object.keys(STYLES);
const BAND_ALPHA = 0.35;
const DENSE_POINTS = 400;
const DOTTED_POINTS = 40;
/** A canvas drops a line to a point that is absurdly far away. */
const FAR_AWAY = 1e5;
const TICK_ROOM = 34;

const isBad = (value: number) => !Number.isFinite(value);

/** A smoothed line lies over the true one, so that it hides no spike. The first run is on top. */
export function drawingOf(panel: Panel, runs: readonly Run[], choice: ScaleChoice, smoothing: number): Drawing {
  const strokes: Stroke[] = [];
  const crosses: Drawing["crosses"] = [];
  for (const [place, { chart, colour }] of [...runs.entries()].reverse()) {
    const { width } = chart;
    const cross = place === 0 ? "--danger" : colour;
    for (const [index, { series }] of panel.lines.entries()) {
      const curve = chart.curves[series];
      if (curve === undefined) continue;
      const line = lineOf(curve);
      crosses.push({ steps: stepsWhere(line, isBad), colour: cross, alpha: 1 });
      if (index > 0) {
        strokes.push({ line, width, colour, style: "bound" });
        continue;
      }
      const style = smoothing > 0 ? "behind" : width > 1 || line.steps.length > DENSE_POINTS ? "dense" : "main";
      strokes.push({ line, width, colour, style });
      if (smoothing > 0) strokes.push({ line: smoothed(curve, smoothing), colour, style: "main" });
      for (const branch of place === 0 ? chart.abandoned : []) {
        const givenUp = lineOf(branch[series]);
        strokes.push({ line: givenUp, width, colour: "--text-dim", style: "abandoned" });
        crosses.push({ steps: stepsWhere(givenUp, isBad), colour: cross, alpha: STYLES.abandoned.alpha });
      }
    }
    const counts = lineOf(panel.badCount === undefined ? undefined : chart.curves[panel.badCount]);
    crosses.push({ steps: stepsWhere(counts, (count) => count > 0), colour: cross, alpha: 1 });
  }
  strokes.sort((a, b) => ORDER.indexOf(a.style) - ORDER.indexOf(b.style));
  const valuesOf = (abandoned: boolean) =>
    strokes.filter(({ style }) => (style === "abandoned") === abandoned).flatMap(({ line }) => line.values);
  return { scale: scaleOf(valuesOf(false), valuesOf(true), choice), strokes, crosses };
}

type Place = (step: number, value: number) => [number, number];

/** Each returns the path to stroke and the one to fill. */
function bandPaths(line: Line, width: number, place: Place): [Path2D, Path2D] {
  const band = new Path2D();
  for (const { steps, values } of outlinesOf(line, width)) {
    for (const [index, step] of steps.entries()) band[index ? "lineTo" : "moveTo"](...place(step, values[index] ?? 0));
    band.closePath();
  }
  return [band, band];
}

function linePaths({ steps, values }: Line, hasDots: boolean, place: Place): [Path2D, Path2D] {
  const [path, dots] = [new Path2D(), new Path2D()];
  steps.forEach((step, index) => {
    const [before = NaN, value = NaN, after = NaN] = [values[index - 1], values[index], values[index + 1]];
    if (isBad(value)) return;
    const point = place(step, value);
    path[isBad(before) ? "moveTo" : "lineTo"](...point);
    if (!hasDots && !(isBad(before) && isBad(after))) return;
    dots.moveTo(...point);
    dots.arc(...point, 2.5, 0, 2 * Math.PI);
  });
  return [path, dots];
}

function drawStroke(surface: Surface, place: Place, { line, width = 1, colour, style }: Stroke): void {
  const { context } = surface;
  const isSparse = line.steps.length <= DOTTED_POINTS;
  const [outline, inside] =
    width > 1 && !isSparse ? bandPaths(line, width, place) : linePaths(line, isSparse && style === "main", place);
  context.strokeStyle = context.fillStyle = surface.token(colour);
  context.lineWidth = STYLES[style].width;
  context.globalAlpha = STYLES[style].alpha;
  context.stroke(outline);
  if (outline === inside) context.globalAlpha *= BAND_ALPHA;
  context.fill(inside);
}

function drawCross({ context }: Surface, x: number, y: number, size: number): void {
  context.beginPath();
  for (const side of [-size, size]) {
    context.moveTo(x + side, y - size);
    context.lineTo(x - side, y + size);
  }
  context.stroke();
}

/** With more digits than usual where those would make neighbours look alike. */
function labelsOf(ticks: readonly number[]): string[] {
  const labels = ticks.map(formatFloat);
  return new Set(labels).size === labels.length ? labels : ticks.map((tick) => String(Number(tick.toPrecision(7))));
}

export function drawLines(surface: Surface, { scale, strokes, crosses }: Drawing): void {
  const { context, left, top, right, bottom } = surface;
  const y = (value: number) => clamp(bottom - scale.share(value) * (bottom - top), -FAR_AWAY, FAR_AWAY);
  const ticks = scale.ticks(Math.max(3, (bottom - top) / TICK_ROOM));
  labelsOf(ticks).forEach((label, index) => {
    const height = Math.round(y(ticks[index] ?? 0));
    context.fillStyle = surface.token("--grid");
    context.fillRect(left, height, right - left, 1);
    write(surface, label, left - 8, height, "right");
  });
  clipped(surface, 5, () => {
    for (const stroke of strokes) drawStroke(surface, (step, value) => [surface.x(step), y(value)], stroke);
    context.lineWidth = 1.5;
    for (const { steps, colour, alpha } of crosses) {
      context.strokeStyle = surface.token(colour);
      context.globalAlpha = alpha;
      for (const step of steps) drawCross(surface, surface.x(step), top + 5, 3.5);
    }
  });
}
