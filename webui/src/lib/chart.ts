// How uPlot draws a curve.
import type UPlot from "uplot";
import { formatCount, formatFloat } from "./format";

export interface Marks {
  incidentStep: number | null;
  nonFiniteSteps: readonly number[];
}

const FEWEST_STEPS_SHOWN = 4;
const WHOLE_STEPS = Array.from({ length: 12 }, (_, power) => [1, 2, 5].map((digit) => digit * 10 ** power)).flat();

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

/** A cross along the top edge for each value that is not finite, and a dashed line at the incident. In CSS pixels. */
function drawMarks(chart: UPlot, { incidentStep, nonFiniteSteps }: Marks): void {
  const { ctx: context, bbox } = chart;
  const scale = devicePixelRatio;
  const [top, bottom] = [bbox.top / scale, (bbox.top + bbox.height) / scale];
  const position = (step: number) => chart.valToPos(step, "x", true) / scale;

  context.save();
  context.scale(scale, scale);
  context.strokeStyle = context.fillStyle = token("--danger");
  context.lineWidth = 1.5;
  context.beginPath();
  for (const x of nonFiniteSteps.map(position)) {
    for (const side of [-4, 4]) {
      context.moveTo(x + side, top - 4);
      context.lineTo(x - side, top + 4);
    }
  }
  context.stroke();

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
    const first = steps[0] ?? 0;
    return [first, Math.max(steps[steps.length - 1] ?? 0, marks().incidentStep ?? 0, first + FEWEST_STEPS_SHOWN)];
  }
  const accent = () => token("--accent");
  return {
    padding: [16, 24, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false, y: false } },
    scales: { x: { time: false, range: stepRange } },
    axes: [
      { ...axis(formatCount), size: 26, space: 70, incrs: WHOLE_STEPS },
      { ...axis(formatFloat), size: 56, space: 24 },
    ],
    series: [{}, { stroke: accent, width: 1.5, points: { size: 5, fill: accent } }],
    hooks: {
      draw: [(chart) => drawMarks(chart, marks())],
      setCursor: [(chart) => onPoint(chart.cursor.idx ?? null)],
    },
  };
}
