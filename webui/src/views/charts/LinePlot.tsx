import type { ComponentChildren } from "preact";
import { useCallback, useMemo } from "preact/hooks";
import { formatCount, formatFloat, plural } from "../../lib/format";
import { drawingOf, drawLines, type Run } from "./draw-lines";
import { lineOf } from "./line";
import type { Surface } from "./paint";
import type { Panel } from "./panels";
import { type Axis, StepFrame } from "./StepFrame";
import type { ScaleChoice } from "./scale";
import { nearest } from "./steps";

interface Props {
  panel: Panel;
  runs: readonly Run[];
  axis: Axis;
  scale: ScaleChoice;
  smoothing: number;
  title?: ComponentChildren;
}

const gutter = () => 60;

export function Swatch({ colour }: { colour: string }) {
  return <span class="swatch" style={{ background: `var(${colour})` }} />;
}

/** The values at the cursor, or else the last. Beside other sessions it has room for the main line only. */
function Reading({ panel, runs, axis }: Pick<Props, "panel" | "runs" | "axis">) {
  const cursor = axis.cursor.value;
  const readings = runs.flatMap(({ id, colour, chart }) =>
    panel.lines.slice(0, runs.length > 1 ? 1 : undefined).flatMap(({ series, label }) => {
      const { steps = [], values = [] } = chart.curves[series] ?? {};
      const index = nearest(steps, cursor ?? Infinity);
      const [step, value] = [steps[index], values[index]];
      if (step === undefined || value === undefined) return [];
      const isOutside = cursor !== null && runs.length > 1 && index === steps.length - 1 && cursor > step;
      return isOutside ? [] : [{ key: id + series, colour, label, step, value }];
    }),
  );
  const [first] = readings;
  const sharesStep = first !== undefined && (cursor !== null || readings.every(({ step }) => step === first.step));
  return (
    <span class="plot-reading">
      {readings.map(({ key, colour, label, value }) => (
        <span key={key}>
          {runs.length > 1 && <Swatch colour={colour} />}
          {label && <span class="dim">{label} </span>}
          <b class={typeof value === "number" ? undefined : "mark-incident"}>{formatFloat(value)}</b>{" "}
        </span>
      ))}
      {sharesStep && <span class="dim plot-step">at step {formatCount(first.step)}</span>}
    </span>
  );
}

function describe(panel: Panel, runs: readonly Run[], { marks }: Axis): string {
  const chart = runs[0]?.chart;
  const steps = chart?.curves[panel.lines[0]?.series ?? ""]?.steps ?? [];
  const [first = 0, last = -1] = [steps[0], steps.at(-1)];
  const incident = marks.filter(({ kind }) => kind === "incident").at(-1);
  return [
    `${panel.title} over ${plural(last - first + 1, "step")}${first > 0 ? ` from step ${formatCount(first)}` : ""}`,
    runs.length > 1 && `beside ${plural(runs.length - 1, "other session")}`,
    chart?.abandoned.length && `after ${plural(chart.abandoned.length, "rewind")}`,
    incident && `with an incident at step ${formatCount(incident.step)}`,
  ]
    .filter(Boolean)
    .join(", ");
}

export function LinePlot({ panel, runs, axis, scale, smoothing, title = panel.title }: Props) {
  const drawing = useMemo(() => drawingOf(panel, runs, scale, smoothing), [panel, runs, scale, smoothing]);
  const draw = useCallback((surface: Surface) => drawLines(surface, drawing), [drawing]);

  /** To a spike if one is near, since a pixel holds many steps and the spike is what the eye aims at. */
  function snap(step: number, reach: number): number {
    const { steps, values } = lineOf(runs[0]?.chart.curves[panel.lines[0]?.series ?? ""]);
    let best = { step: Math.round(step), size: -Infinity };
    steps.forEach((each, index) => {
      const size = Number.isFinite(values[index]) ? Math.abs(values[index] ?? 0) : Infinity;
      if (Math.abs(each - step) <= reach / 2 && size > best.size) best = { step: each, size };
    });
    return best.step;
  }

  const isLog = drawing.scale.isLog;
  return (
    <figure class="plot">
      <figcaption>
        <span class="plot-title" title={panel.title}>
          {title}
        </span>
        {isLog && <span class="dim plot-scale">log scale</span>}
        {!isLog && scale === "log" && (
          <span class="dim" title="A log scale needs values above zero">
            linear
          </span>
        )}
        <Reading panel={panel} runs={runs} axis={axis} />
      </figcaption>
      <StepFrame axis={axis} description={describe(panel, runs, axis)} gutter={gutter} draw={draw} snap={snap} />
    </figure>
  );
}
