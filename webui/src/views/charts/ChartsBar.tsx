import type { Session } from "../../api/types";
import { ActionButtons } from "../../components/ActionButtons";
import { Icon } from "../../components/Icon";
import { Segmented } from "../../components/Segmented";
import { formatCount } from "../../lib/format";
import { useActions } from "../../state/actions";
import { amend } from "../../state/route";
import { OverlayPicker } from "./Overlays";
import type { Axis } from "./StepFrame";
import { MOST_SMOOTHING, type Settings } from "./settings";
import { panned, zoomed } from "./steps";
import { useExport } from "./use-export";

interface Props {
  session: Session;
  overlaid: readonly Session[];
  settings: Settings;
  axis: Axis;
  names: readonly string[];
}

const SCALES = [
  { value: "auto", label: "Auto", title: "Log where a linear scale would flatten the curve" },
  { value: "linear", label: "Linear" },
  { value: "log", label: "Log" },
] as const;

export function ChartsBar({ session, overlaid, settings, axis, names }: Props) {
  const { range, cursor, onRange } = axis;
  const { zoom, scale, smoothing, filter } = settings;
  const csv = useExport([session, ...overlaid], range, names);
  const isZoomed = zoom.from !== undefined || zoom.to !== undefined;
  const stride = (range.to - range.from) / 4;
  const zoomBy = (factor: number) => () => onRange?.(zoomed(range, factor, cursor.peek() ?? undefined));
  const pan = (steps: number) => () => onRange?.(panned(range, steps));
  const setScale = (value: string) => amend({ scale: value === "auto" ? null : value });

  const zooms = [
    { id: "out", title: "Zoom out", icon: "minus", keys: ["-"], enabled: isZoomed, run: zoomBy(2) },
    { id: "in", title: "Zoom in", icon: "plus", keys: ["+", "="], enabled: true, run: zoomBy(0.5) },
    { id: "fit", title: "Show all steps", icon: "fit", keys: ["f"], enabled: isZoomed, run: () => onRange?.(null) },
  ] as const;
  useActions(
    [
      ...zooms,
      { id: "earlier", title: "Show earlier steps", keys: ["Shift+ArrowLeft"], enabled: isZoomed, run: pan(-stride) },
      { id: "later", title: "Show later steps", keys: ["Shift+ArrowRight"], enabled: isZoomed, run: pan(stride) },
      {
        id: "log",
        title: "Switch the log scale",
        keys: ["l"],
        run: () => setScale(scale === "log" ? "linear" : "log"),
      },
      { id: "csv", title: "Export the steps in view as CSV", run: csv.save },
    ].map((action) => ({ ...action, id: `charts.${action.id}`, group: "Charts" })),
  );

  return (
    <div class="view-bar charts-bar">
      <input
        type="search"
        class="field"
        aria-label="Filter series and layers"
        placeholder="Filter"
        value={filter}
        onInput={({ currentTarget }) => amend({ filter: currentTarget.value || null })}
      />
      <Segmented label="Scale" value={scale} options={SCALES} onChange={setScale} />
      <label class="smoothing">
        Smoothing
        <input
          type="range"
          min={0}
          max={MOST_SMOOTHING}
          step={0.01}
          value={smoothing}
          onInput={({ currentTarget: { value } }) => amend({ smooth: value === "0" ? null : value })}
        />
        <span class="dim" aria-hidden="true">
          {smoothing.toFixed(2)}
        </span>
      </label>
      <OverlayPicker session={session} overlaid={overlaid} />
      <span class="spacer" />
      <span class="dim zoom-note">
        {isZoomed ? `Steps ${formatCount(range.from)}–${formatCount(range.to)}` : "Drag to zoom"}
      </span>
      <span class="zoom-buttons">
        <ActionButtons actions={zooms} />
      </span>
      <button
        type="button"
        class="button quiet"
        title="Every step in view"
        aria-disabled={csv.isBusy}
        onClick={csv.save}
      >
        <Icon name="download" />
        {csv.isBusy ? "Exporting…" : "CSV"}
      </button>
      {csv.error && (
        <p class="charts-problem" role="alert">
          {csv.error}
        </p>
      )}
    </div>
  );
}
