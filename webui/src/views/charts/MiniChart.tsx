import { useSignal } from "@preact/signals";
import { useMemo } from "preact/hooks";
import type { Session } from "../../api/types";
import { Empty, Failure, Loading } from "../../components/States";
import { hrefOf } from "../../state/route";
import { useServer } from "../../state/server";
import { failedBranch } from "./branch";
import { LinePlot } from "./LinePlot";
import { marksOf } from "./marks";
import { panelOf } from "./panels";
import { widened } from "./steps";
import { useFollowing } from "./use-following";

const STEPS = 200;

/** One series over the steps that lead up to `toStep`. Its title links to the same steps in the charts. */
export function MiniChart({ session, series, toStep }: { session: Session; series: string; toStep: number }) {
  const { client } = useServer();
  const { id } = session;
  const from = Math.max(0, toStep - STEPS);
  const query = useFollowing(`${series} ${toStep}`, [id], session.step <= toStep + 1, async () => {
    const [chart, marks] = await Promise.all([
      client.call("session.chart", { id, series: [...new Set([series, "loss", "gradient_norm"])], from, to: toStep }),
      client.call("session.marks", { id }),
    ]);
    // After a rewind, what led up to the fault is the branch that was given up, and not the one that mended it.
    const failed = failedBranch(chart, toStep);
    const runs = [{ id, colour: "--series-1", chart: failed ?? chart }];
    return { runs, first: chart.first, marks: marksOf(failed ? { ...marks, changes: [] } : marks) };
  });
  const panel = useMemo(() => panelOf(series), [series]);
  const cursor = useSignal<number | null>(null);

  function contents() {
    if (query.status === "error") return <Failure error={query.error} retry={query.retry} />;
    if (query.previous === undefined) return <Loading />;
    const { runs, first, marks } = query.previous;
    if (!runs.some(({ chart }) => chart.names.includes(series))) {
      return <Empty title={panel.title}>The job has not reported it.</Empty>;
    }
    const range = widened({ from: Math.min(Math.max(from, first ?? 0), toStep), to: toStep });
    const link = hrefOf({ view: "charts", params: from > 0 ? { from: String(from), to: String(toStep) } : {} });
    const title = <a href={link}>{panel.title}</a>;
    return (
      <LinePlot panel={panel} runs={runs} axis={{ range, marks, cursor }} scale="auto" smoothing={0} title={title} />
    );
  }
  return <div class="mini-chart">{contents()}</div>;
}
