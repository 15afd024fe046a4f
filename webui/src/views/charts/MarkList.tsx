import { formatCount } from "../../lib/format";
import type { Axis } from "./StepFrame";
import { contains } from "./steps";

const MOST_LISTED = 50;
const STEPS_AROUND = 50;

/** The marks in view, in words. */
export function MarkList({ axis: { marks, range, cursor, onRange } }: { axis: Axis }) {
  const inView = marks.filter(({ step }) => contains(range, step));
  if (inView.length === 0) return null;
  return (
    <section class="mark-list" aria-label="Incidents and changes">
      <h2 class="plot-title">Incidents and changes</h2>
      {inView.length > MOST_LISTED && (
        <p class="dim">
          The last {MOST_LISTED} of {formatCount(inView.length)}. Zoom in for others.
        </p>
      )}
      <ol>
        {inView.slice(-MOST_LISTED).map(({ kind, step, label, detail }, index) => (
          <li key={index}>
            <button
              type="button"
              class="link"
              title="Zoom to this step"
              onClick={() => {
                onRange?.({ from: step - STEPS_AROUND, to: step + STEPS_AROUND });
                cursor.value = step;
              }}
            >
              step {formatCount(step)}
            </button>
            <b class={`mark-${kind}`}>{label}</b>
            <span>{detail}</span>
          </li>
        ))}
      </ol>
    </section>
  );
}
