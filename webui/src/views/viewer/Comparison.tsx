import type { KeptStop } from "../../api/types";
import { useActions } from "../../state/actions";
import { navigate } from "../../state/route";
import { useKeptStops } from "../../state/use-stop";
import type { Subject } from "./source";

function describe({ id, run, computed }: KeptStop): string {
  if (run === undefined) return `Minus stop ${id}`;
  return `Minus stop ${id} (${computed === false ? "before " : ""}${run.is_training ? "" : "evaluation at "}step ${run.step})`;
}

/** Chooses the stop whose values are subtracted. */
export function Comparison({ subject: { stop, against } }: { subject: Subject }) {
  const others = useKeptStops().filter(({ id, values }) => id !== stop && values !== "unreadable");
  const earlier = others.filter(({ id }) => id < stop).at(-1);
  const choose = (id: string | number | undefined) => navigate({ params: { against: id, range: null } });
  useActions([
    {
      id: "viewer.difference",
      title: against === undefined ? "Show the difference from the stop before" : "Show the values, not the difference",
      group: "Viewer",
      keys: ["d"],
      enabled: against !== undefined || earlier !== undefined,
      run: () => choose(against === undefined ? earlier?.id : undefined),
    },
  ]);
  return (
    <select
      class="field viewer-comparison"
      aria-label="Difference from"
      title={others.length === 0 ? "No other stop is kept" : "Subtract the tensor as it was at another stop"}
      value={against ?? ""}
      disabled={others.length === 0 && against === undefined}
      onChange={(event) => choose(event.currentTarget.value)}
    >
      <option value="">{against === undefined ? "Compare with…" : "Stop comparing"}</option>
      {against !== undefined && !others.some(({ id }) => id === against) && (
        <option value={against}>Minus stop {against}</option>
      )}
      {[...others].reverse().map((each) => (
        <option key={each.id} value={each.id}>
          {describe(each)}
        </option>
      ))}
    </select>
  );
}
