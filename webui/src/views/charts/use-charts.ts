import { useEffect, useMemo, useState } from "preact/hooks";
import type { Session } from "../../api/types";
import { useServer } from "../../state/server";
import { marksOf } from "./marks";
import { panelsOf, seriesOf, VITALS } from "./panels";
import { COLOURS, type Settings } from "./settings";
import { widened } from "./steps";
import { useFollowing } from "./use-following";

/** Their series then fit in one call. */
const MOST_PANELS = 15;
/** About one for each pixel of a chart. The server may use as few as half. */
const COLUMNS = 600;
const SETTLE_MS = 80;

/** So that a pinch or a drag asks the server once it rests. Meanwhile what is loaded is stretched. */
function useSettled(text: string): string {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [text]);
  return settled;
}

/** All that the charts show of `session` and of those laid over it, kept current. */
export function useCharts(session: Session, overlaid: readonly Session[], { zoom, filter }: Settings) {
  const { client } = useServer();
  const ids = [session, ...overlaid].map(({ id }) => id);
  const [names, setNames] = useState<readonly string[]>([]);
  const test = useMemo(() => (name: string) => name.toLowerCase().includes(filter.trim().toLowerCase()), [filter]);
  const matching = useMemo(
    () => panelsOf(names).filter((panel) => [panel.title, ...panel.lines.map(({ series }) => series)].some(test)),
    [names, test],
  );
  const panels = matching.slice(0, MOST_PANELS);
  const series = [...new Set([...VITALS, ...panels.flatMap(seriesOf)])];

  const key = useSettled(JSON.stringify([zoom, series]));
  const [asked, askedSeries]: [Settings["zoom"], string[]] = JSON.parse(key);
  const query = useFollowing(key, ids, true, async () => {
    const read = async (id: string, place: number) => ({
      id,
      colour: COLOURS[place] ?? "--text",
      chart: await client.call("session.chart", { id, series: askedSeries, columns: COLUMNS, ...asked }),
    });
    const [runs, layers, marks] = await Promise.all([
      Promise.all(ids.map(read)),
      client.call("session.layers", { id: session.id, ...asked }),
      client.call("session.marks", { id: session.id }),
    ]);
    const reported = [...new Set(runs.flatMap(({ chart }) => chart.names))];
    setNames((known) => (known.join("\n") === reported.join("\n") ? known : reported));
    return { runs, layers, marks };
  });

  const data = query.previous;
  const marks = useMemo(() => (data ? marksOf(data.marks, session.warnings) : []), [data, session.warnings]);
  const ends = data?.runs.flatMap(({ chart }) => [chart.first, chart.last]).filter((step) => step !== null) ?? [];
  // A mark can lie past the last step, as where a job was changed and has not yet gone on.
  const whole =
    ends.length > 0 ? widened({ from: Math.min(...ends), to: Math.max(...ends, marks.at(-1)?.step ?? 0) }) : null;
  return { query, names, panels, leftOut: matching.length - panels.length, test, marks, whole };
}
