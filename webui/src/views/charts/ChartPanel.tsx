import { useMemo, useState } from "preact/hooks";
import type { Session } from "../../api/types";
import { Panel, Placeholder } from "../../components/Panel";
import { curveUpTo, LOSS } from "../../lib/curve";
import { formatCount, formatFloat, plural } from "../../lib/format";
import { hasEnded } from "../../lib/session";
import { useCurve } from "../../state/use-curve";
import { Chart } from "./Chart";

/** The loss, or another of the job's series. They differ in scale, so it shows one at a time. */
export function ChartPanel({ session }: { session: Session }) {
  const [series, setSeries] = useState(LOSS);
  const { curve: reported, names, dropped, error } = useCurve(session.id, series);
  const standsAt = session.state === "paused" || hasEnded(session) ? session.step : Infinity;
  const curve = useMemo(() => curveUpTo(reported, standsAt), [reported, standsAt]);
  const [pointed, setPointed] = useState<number | null>(null);

  const index = pointed ?? curve.steps.length - 1;
  const step = curve.steps[index];
  const value = curve.values[index] ?? null;
  const reading =
    step === undefined ? "" : `${value === null ? "not finite" : formatFloat(value)} at step ${formatCount(step)}`;
  const tools = (
    <>
      {dropped > 0 && <span class="badge warning">{plural(dropped, "step")} not reported</span>}
      {names.length > 1 && (
        <select
          class="field"
          aria-label="Series"
          value={series}
          onChange={(event) => setSeries(event.currentTarget.value)}
        >
          {names.map((name) => (
            <option key={name} value={name}>
              {name}
            </option>
          ))}
        </select>
      )}
    </>
  );

  function whyEmpty(): string {
    if (series !== LOSS) return "This series has no finite value.";
    if (session.mode && session.mode !== "train") return "Only training draws a curve.";
    return hasEnded(session) ? "The job reported no loss." : "The loss appears after the first training step.";
  }

  return (
    <Panel title={series === LOSS ? "Loss" : "Metric"} note={reading} tools={tools}>
      {curve.steps.length > 0 ? (
        <Chart
          name={series === LOSS ? "Loss" : series}
          curve={curve}
          incidentStep={session.incident?.step ?? null}
          onPoint={setPointed}
        />
      ) : (
        <Placeholder>{error ?? whyEmpty()}</Placeholder>
      )}
    </Panel>
  );
}
