import { useCallback, useMemo, useState } from "preact/hooks";
import type { LayerChart } from "../../api/types";
import { Segmented } from "../../components/Segmented";
import { formatCount, formatFloat, plural } from "../../lib/format";
import { clamp } from "../../lib/geometry";
import { amend, useParam } from "../../state/route";
import { drawHeat, RAMP } from "./draw-heat";
import { type Heat, type HeatMode, heatOf } from "./heat";
import type { Surface } from "./paint";
import { ABOVE, type Axis, BELOW, StepFrame } from "./StepFrame";

const MOST_BANDS = 180;
const TALLEST_BAND = 20;
const TALLEST_MAP = 360;
const MODES = [
  { value: "absolute", label: "Absolute", title: "One scale for all layers" },
  { value: "relative", label: "Relative", title: "Each layer against its own median" },
] as const;

const gutter = (width: number) => Math.round(Math.min(240, width * 0.34));

function Legend({ heat, mode }: { heat: Heat; mode: HeatMode }) {
  const label = (log: number) => `${formatFloat(Number((10 ** log).toPrecision(2)))}${mode === "relative" ? "×" : ""}`;
  const background = `linear-gradient(to right, ${RAMP.map((name) => `var(${name})`).join()})`;
  return (
    <span class="heat-legend dim">
      {label(heat.low)} <span class="heat-ramp" style={{ background }} /> {label(heat.high)}
    </span>
  );
}

/** The cell under the pointer, or else the worst of the cursor's column. */
function Reading({ chart, heat, axis, row }: { chart: LayerChart; heat: Heat; axis: Axis; row: number | null }) {
  const step = axis.cursor.value ?? chart.last_steps.at(-1) ?? 0;
  const column = chart.first_steps.filter((first) => first <= step).length - 1;
  const [first, last] = [chart.first_steps[column], chart.last_steps[column]];
  const normOf = (band: Heat["bands"][number]) => band.norms[column] ?? -1;
  const band =
    heat.bands[row ?? -1] ??
    heat.bands.reduce((worst, each) => (Number.isNaN(normOf(worst)) || normOf(each) <= normOf(worst) ? worst : each));
  if (first === undefined || last === undefined || normOf(band) < 0) return <span class="plot-reading" />;
  return (
    <span class="plot-reading">
      <span class="heat-name">
        {row === null && <span class="dim">largest: </span>}
        {band.names[column]}{" "}
      </span>
      <b class={Number.isFinite(normOf(band)) ? undefined : "mark-incident"}>{formatFloat(normOf(band))} </b>
      <span class="dim">
        {first === last ? `at step ${formatCount(last)}` : `in steps ${formatCount(first)}–${formatCount(last)}`}
      </span>
    </span>
  );
}

interface Props {
  chart: LayerChart;
  axis: Axis;
  /** Which layers to show. At least one must pass. */
  test(name: string): boolean;
}

export function LayerMap({ chart, axis, test }: Props) {
  const mode = useParam("heat") === "relative" ? "relative" : "absolute";
  const heat = useMemo(() => heatOf(chart, test, MOST_BANDS, mode), [chart, test, mode]);
  const draw = useCallback((surface: Surface) => drawHeat(surface, chart, heat), [chart, heat]);
  const [row, setRow] = useState<number | null>(null);
  const count = heat.bands.length;
  const height = count * Math.min(TALLEST_BAND, Math.floor(TALLEST_MAP / count));
  const keep = (wanted: number) => setRow(clamp(wanted, 0, count - 1));

  return (
    <figure class="plot layer-map">
      <figcaption>
        <span class="plot-title">Gradient norm by layer</span>
        <Segmented
          label="Colours"
          value={mode}
          options={MODES}
          onChange={(value) => amend({ heat: value === "absolute" ? null : value })}
        />
        <Legend heat={heat} mode={mode} />
        <Reading chart={chart} heat={heat} axis={axis} row={row} />
      </figcaption>
      <div class="layer-map-body" style={{ height: height + ABOVE + BELOW }}>
        <StepFrame
          axis={axis}
          description={`Gradient norms of ${plural(chart.names.filter(test).length, "layer")} by step`}
          gutter={gutter}
          draw={draw}
          onHeight={(share) => (share === null ? setRow(null) : keep(Math.floor(share * count)))}
          onVerticalKey={(direction) => keep(row === null ? 0 : row + direction)}
        />
        {row !== null && row < count && (
          <div class="layer-map-row" style={{ top: ABOVE + (row * height) / count, height: height / count }} />
        )}
      </div>
    </figure>
  );
}
