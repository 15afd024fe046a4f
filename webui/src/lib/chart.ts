// How uPlot draws a curve.
import UPlot from "uplot";
import { type Curve, type Line, nonFiniteSteps } from "./curve";
import { formatCount, formatFloat } from "./format";

export interface Marks {
  incidentStep: number | null;
  curve: Curve;
}

const DIMMED = 0.5;
const FAR_AWAY = 1e6;
const FEWEST_STEPS_SHOWN = 4;
const WHOLE_STEPS = Array.from({ length: 12 }, (_, power) => [1, 2, 5].map((digit) => digit * 10 ** power)).flat();

/** uPlot's own tick spacings end at 5e31, and a diverging loss goes past that. */
function spacingsFor(low: number, high: number): number[] {
  const power = Math.floor(Math.log10(high - low));
  return [-2, -1, 0, 1].flatMap((shift) => [1, 2, 2.5, 5].map((digit) => Number(`${digit}e${power + shift}`)));
}

/** A canvas cannot use CSS variables, so the design tokens are looked up at each drawing. */
function token(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(name);
}

function font(): string {
  return `11px ${token("--font")}`;
}

function axis(format: (value: number) => string): UPlot.Axis {
  return {
    font: font(),
    stroke: () => token("--text-dim"),
    grid: { stroke: () => token("--grid"), width: 1 },
    ticks: { show: false },
    values: (_, splits) => splits.map(format),
  };
}

/** Behind the curve, and clipped to its scale, since a branch that was given up has often blown up. */
function drawAbandoned(chart: UPlot, branches: readonly Line[]): void {
  const { ctx: context, bbox } = chart;
  context.save();
  context.beginPath();
  context.rect(bbox.left, bbox.top, bbox.width, bbox.height);
  context.clip();
  context.strokeStyle = token("--text-dim");
  context.globalAlpha = DIMMED;
  context.lineWidth = devicePixelRatio;
  for (const { steps, values } of branches) {
    context.beginPath();
    steps.forEach((step, index) => {
      const value = values[index] ?? null;
      if (value === null) return;
      // A canvas drops a line to a point that is absurdly far away.
      const y = Math.min(Math.max(chart.valToPos(value, "y", true), -FAR_AWAY), FAR_AWAY);
      context[values[index - 1] === null ? "moveTo" : "lineTo"](chart.valToPos(step, "x", true), y);
    });
    context.stroke();
  }
  context.restore();
}

function drawCrosses(context: CanvasRenderingContext2D, positions: number[], y: number): void {
  context.beginPath();
  for (const x of positions) {
    for (const side of [-4, 4]) {
      context.moveTo(x + side, y - 4);
      context.lineTo(x - side, y + 4);
    }
  }
  context.stroke();
}

/** A cross along the top edge for each value that is not finite, and a dashed line at the incident. In CSS pixels. */
function drawMarks(chart: UPlot, { incidentStep, curve }: Marks): void {
  const { ctx: context, bbox } = chart;
  const scale = devicePixelRatio;
  const [top, bottom] = [bbox.top / scale, (bbox.top + bbox.height) / scale];
  const position = (step: number) => chart.valToPos(step, "x", true) / scale;

  context.save();
  context.scale(scale, scale);
  context.strokeStyle = context.fillStyle = token("--danger");
  context.lineWidth = 1.5;
  context.globalAlpha = DIMMED;
  drawCrosses(context, curve.abandoned.flatMap(nonFiniteSteps).map(position), top);
  context.globalAlpha = 1;
  drawCrosses(context, nonFiniteSteps(curve).map(position), top);

  if (incidentStep !== null) {
    const x = position(incidentStep);
    context.lineWidth = 1;
    context.setLineDash([3, 3]);
    context.beginPath();
    context.moveTo(x, top);
    context.lineTo(x, bottom);
    context.stroke();
    const toTheLeft = x > chart.width / 2;
    context.font = font();
    context.textAlign = toTheLeft ? "right" : "left";
    context.textBaseline = "middle";
    context.fillText("incident", x + (toTheLeft ? -9 : 9), top);
  }
  context.restore();
}

export function chartOptions(
  marks: () => Marks,
  onPoint: (index: number | null) => void,
): Omit<UPlot.Options, "width" | "height"> {
  /** An incident's step is never committed, so it can lie beyond the last point. */
  function stepRange({ data: [steps] }: UPlot): UPlot.Range.MinMax {
    const { incidentStep, curve } = marks();
    const first = steps[0] ?? 0;
    const ends = [curve, ...curve.abandoned].map((line) => line.steps.at(-1) ?? 0);
    return [first, Math.max(...ends, incidentStep ?? 0, first + FEWEST_STEPS_SHOWN)];
  }
  /** An abandoned branch may widen the scale, but not so far that it flattens the curve. */
  function valueRange(_: UPlot, low: number | null, high: number | null): UPlot.Range.MinMax {
    if (low === null || high === null) return [null, null];
    const room = 2 * Math.max(high - low, Math.abs(high));
    let [least, most] = [low, high];
    for (const value of marks().curve.abandoned.flatMap(({ values }) => values)) {
      least = Math.min(least, Math.max(value ?? low, low - room));
      most = Math.max(most, Math.min(value ?? high, high + room));
    }
    return UPlot.rangeNum(least, most, 0.1, true);
  }
  const accent = () => token("--accent");
  return {
    padding: [16, 24, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false, y: false } },
    scales: { x: { time: false, range: stepRange }, y: { range: valueRange } },
    axes: [
      { ...axis(formatCount), size: 26, space: 70, incrs: WHOLE_STEPS },
      { ...axis(formatFloat), size: 56, space: 24, incrs: (_, _axis, low, high) => spacingsFor(low, high) },
    ],
    series: [{}, { stroke: accent, width: 1.5, points: { size: 5, fill: accent } }],
    hooks: {
      drawAxes: [(chart) => drawAbandoned(chart, marks().curve.abandoned)],
      draw: [(chart) => drawMarks(chart, marks())],
      setCursor: [(chart) => onPoint(chart.cursor.idx ?? null)],
    },
  };
}
