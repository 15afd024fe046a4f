import type { KeptStop, Session } from "../api/types";
import { Icon } from "../components/Icon";
import { formatCount } from "../lib/format";
import { useActions } from "../state/actions";
import { navigate, useParam } from "../state/route";
import { useKeptStops, useStop } from "../state/use-stop";

function describe({ id, run, reason, computed, incident, values }: KeptStop): string {
  if (!run) return `Stop ${id} · unreadable`;
  const place = reason === "stepper" ? "in" : computed ? "after" : "before";
  const what = incident ? "incident" : `${place} run ${formatCount(run.number)}`;
  return `Stop ${id} · step ${formatCount(run.step)} · ${what}${values === "partial" ? " · partial" : ""}`;
}

/** Chooses the stop that the views read. The newest is never pinned, so the page goes on following the job. */
export function StopPicker({ session }: { session: Session }) {
  const stops = useKeptStops();
  const shown = useStop(session);
  const newest = session.stop?.id ?? stops.at(-1)?.id;
  const isPinned = useParam("stop") !== undefined && shown?.id !== newest;
  const index = stops.findIndex(({ id }) => id === shown?.id);
  const [earlier, later] = index < 0 ? [] : [stops[index - 1], stops[index + 1]];
  const show = (id: number | undefined) => navigate({ params: { stop: id === newest ? null : id } });

  useActions([
    {
      id: "stop.earlier",
      group: "Go to",
      title: "The stop before",
      keys: ["["],
      enabled: !!earlier,
      run: () => show(earlier?.id),
    },
    {
      id: "stop.later",
      group: "Go to",
      title: "The stop after",
      keys: ["]"],
      enabled: !!later,
      run: () => show(later?.id),
    },
  ]);

  if (shown === null) return null;
  return (
    <div class="stop-picker">
      {isPinned && (
        <button type="button" class="badge warning" onClick={() => show(newest)}>
          <Icon name="wait" />
          An earlier stop. Go to the newest
        </button>
      )}
      {!isPinned && session.state === "running" && <span class="badge">The job has moved on</span>}
      <select
        class="field"
        aria-label="Stop on show"
        value={shown.id}
        onChange={(event) => show(Number(event.currentTarget.value))}
      >
        {index < 0 && <option value={shown.id}>{`Stop ${shown.id}${shown.live ? "" : " · not kept"}`}</option>}
        {[...stops].reverse().map((stop) => (
          <option key={stop.id} value={stop.id}>
            {describe(stop)}
          </option>
        ))}
      </select>
    </div>
  );
}
