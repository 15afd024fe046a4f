import { Segmented } from "../../components/Segmented";
import { Failure, Loading } from "../../components/States";
import { formatCount } from "../../lib/format";
import { amend, navigate, useParam } from "../../state/route";
import { Axes } from "./Axes";
import { HistogramPlot } from "./HistogramPlot";
import { useHistogram, useSize } from "./hooks";
import { isFloat } from "./numbers";
import { formatSlice, isDrawn, parseNumbers } from "./plane";
import type { Viewing } from "./viewing";

const BINS = 80;
const MAX_INTEGER_BINS = 256;

/** Whole numbers get a bin each, or an equal number to a bin, as uneven bins would draw a comb. */
function binning({ dtype, summary }: Viewing, range: number[] | null) {
  const [min = Number(summary.min), max = Number(summary.max)] = range ?? [];
  if (isFloat(dtype) || !Number.isSafeInteger(Math.round(max - min)))
    return range ? { bins: BINS, min, max } : { bins: BINS };
  const values = Math.round(max) - Math.round(min) + 1;
  const width = values <= MAX_INTEGER_BINS ? 1 : Math.ceil(values / BINS);
  const bins = Math.ceil(values / width);
  return { bins, min: Math.round(min) - 0.5, max: Math.round(min) - 0.5 + bins * width };
}

function zoomTo(low: number, high: number): void {
  if (low < high && Number.isFinite(high - low)) navigate({ params: { range: `${low},${high}` } });
}

export function HistogramMode(props: Viewing) {
  const { subject, plane, marked } = props;
  const { ref, size } = useSize<HTMLDivElement>();
  const counts = useParam("counts") === "log" ? "log" : "linear";
  const overSlice = useParam("over") === "slice" && plane.shape.length > 2;
  const [low = 0, high = 0] = parseNumbers(useParam("range"), 2) ?? [];
  const range = low < high ? [low, high] : null;
  const window = overSlice && {
    start: [...plane.origin],
    count: plane.shape.map((length, axis) => (isDrawn(plane, axis) ? length : 1)),
  };
  const query = useHistogram({ ...subject, ...window, ...binning(props, range) });
  const shown = query.previous;

  const edge = (label: string, value: number, change: (to: number) => void) => (
    <input
      type="number"
      step="any"
      class="field viewer-edge"
      aria-label={label}
      key={value}
      defaultValue={Number(value.toPrecision(6))}
      onChange={(event) => change(event.currentTarget.valueAsNumber)}
    />
  );
  const outside = shown ? shown.below + shown.above : 0;
  return (
    <>
      {overSlice && <Axes plane={plane} marked={marked} />}
      <div class="viewer-stage" aria-busy={query.status === "loading"}>
        <div ref={ref} class="viewer-histogram">
          {shown && size && (
            <HistogramPlot
              histogram={shown}
              size={size}
              logarithmic={counts === "log"}
              whole={!isFloat(props.dtype)}
              onBrush={zoomTo}
            />
          )}
          {shown?.exact === false && <span class="badge warning viewer-progress">A sample. Counting the rest…</span>}
        </div>
        {query.status === "error" && (
          <Failure title="The values could not be counted" error={query.error} retry={query.retry} />
        )}
        {query.status === "loading" && !shown && <Loading what="the histogram" />}
      </div>
      <div class="view-bar viewer-foot">
        {shown && (
          <>
            {edge("Lowest value", range?.[0] ?? shown.min, (to) => zoomTo(to, shown.max))}
            <span class="dim">to</span>
            {edge("Highest value", range?.[1] ?? shown.max, (to) => zoomTo(shown.min, to))}
          </>
        )}
        {range === null ? (
          <span class="dim">Drag to zoom</span>
        ) : (
          <button type="button" class="button" onClick={() => navigate({ params: { range: null } })}>
            Show all{outside > 0 && ` (${formatCount(outside)} more)`}
          </button>
        )}
        <span class="spacer" />
        {plane.shape.length > 2 && (
          <Segmented
            label="Count over"
            value={overSlice ? "slice" : "all"}
            options={[
              { value: "all", label: "Tensor" },
              { value: "slice", label: "Slice", title: formatSlice(plane) },
            ]}
            onChange={(over) => amend({ over: over === "slice" ? over : null })}
          />
        )}
        <Segmented
          label="Counts"
          value={counts}
          options={[
            { value: "linear", label: "Linear" },
            { value: "log", label: "Log" },
          ]}
          onChange={(value) => amend({ counts: value === "log" ? value : null })}
        />
      </div>
    </>
  );
}
