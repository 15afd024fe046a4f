import { useSignal } from "@preact/signals";
import type { Session } from "../../api/types";
import { Empty, Failure, Loading } from "../../components/States";
import { plural } from "../../lib/format";
import { hasEnded } from "../../lib/session";
import { useServer } from "../../state/server";
import { ChartsBar } from "./ChartsBar";
import { LayerMap } from "./LayerMap";
import { LinePlot } from "./LinePlot";
import { MarkList } from "./MarkList";
import { OverlayLegend } from "./Overlays";
import type { Panel } from "./panels";
import type { Axis } from "./StepFrame";
import { COLOURS, useSettings, zoomTo } from "./settings";
import { widened } from "./steps";
import { useCharts } from "./use-charts";
import "./ChartsView.css";

const PANELS_ABOVE_THE_MAP = 2;

function whyEmpty(session: Session): string {
  if (session.mode && session.mode !== "train") return "Only training draws curves.";
  return hasEnded(session) ? "The job reported no training step." : "The loss appears after the first training step.";
}

export function ChartsView({ session }: { session: Session }) {
  const settings = useSettings();
  const known = useServer().store.sessions.value ?? [];
  const overlaid = settings.others
    .flatMap((id) => known.find((other) => other.id === id && id !== session.id) ?? [])
    .slice(0, COLOURS.length - 1);
  const { query, names, panels, leftOut, test, marks, whole } = useCharts(session, overlaid, settings);
  const cursor = useSignal<number | null>(null);

  if (query.status === "error") return <Failure title="The charts could not be read" {...query} />;
  if (query.previous === undefined) return <Loading what="the charts" />;
  if (whole === null) {
    return (
      <Empty title="Nothing to chart" icon="chart">
        {whyEmpty(session)}
      </Empty>
    );
  }

  const { runs, layers } = query.previous;
  const { zoom, scale, smoothing, filter } = settings;
  const range = widened({ from: Math.min(whole.from, zoom.to ?? Infinity), to: whole.to, ...zoom });
  const axis: Axis = { range, marks, cursor, onRange: (wanted) => zoomTo(wanted, whole) };
  const dropped = runs[0]?.chart.dropped ?? 0;
  const hasMap = layers.names.some(test);
  const plot = (panel: Panel) => (
    <LinePlot key={panel.lines[0]?.series} panel={panel} runs={runs} axis={axis} scale={scale} smoothing={smoothing} />
  );

  return (
    <>
      <ChartsBar session={session} overlaid={overlaid} settings={settings} axis={axis} names={names} />
      <OverlayLegend session={session} overlaid={overlaid} />
      {panels.length === 0 && !hasMap ? (
        <Empty title="No series or layer matches" icon="search">
          {filter ? `None has “${filter}” in its name.` : "The job reported steps, but no values."}
        </Empty>
      ) : (
        <div class="charts">
          {dropped > 0 && (
            <p class="charts-note">
              The job could not report {plural(dropped, "step")} while the server was slow or away.
            </p>
          )}
          <div class="charts-grid leading">{panels.slice(0, PANELS_ABOVE_THE_MAP).map(plot)}</div>
          {hasMap && <LayerMap chart={layers} axis={axis} test={test} />}
          <div class="charts-grid">{panels.slice(PANELS_ABOVE_THE_MAP).map(plot)}</div>
          {leftOut > 0 && (
            <p class="charts-note">Not shown: {plural(leftOut, "more chart")}. Filter by name to see one.</p>
          )}
          <MarkList axis={axis} />
        </div>
      )}
    </>
  );
}
