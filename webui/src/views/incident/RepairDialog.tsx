import { useState } from "preact/hooks";
import type { Session } from "../../api/types";
import { Dialog } from "../../components/Dialog";
import { formatFloat, plural } from "../../lib/format";
import { useServer } from "../../state/server";
import { useQuery } from "../../state/use-query";
import { repairLines, USUAL_FACTOR } from "./remedies";

interface Props {
  session: Session;
  /** The step to offer, or null if only the rate is to change. */
  rewindTo: number | null;
  onClose(): void;
  onSubmit(lines: string[]): void;
}

/** A rewind or a new rate of the user's own choosing. It shows the lines that it will run. */
export function RepairDialog({ session, rewindTo, onClose, onSubmit }: Props) {
  const server = useServer();
  const [target, setTarget] = useState(String(rewindTo ?? ""));
  const [factor, setFactor] = useState(String(USUAL_FACTOR));
  const [resumes, setResumes] = useState(true);
  const settings = useQuery(session.id, () => server.look<"set">(session.id, "set"));
  const rate = settings.data?.hyperparameters?.learning_rate;
  const step = session.stop?.run.step ?? 0;
  const lines = repairLines(session, { target: rewindTo === null ? null : target, factor, resumes });

  function submit(event: Event): void {
    event.preventDefault();
    if (lines === null) return;
    onClose();
    onSubmit(lines);
  }

  return (
    <Dialog title={rewindTo === null ? "Change the learning rate" : "Rewind"} onClose={onClose}>
      <form class="repair" onSubmit={submit}>
        {rewindTo !== null && (
          <label>
            Go back to step
            <input
              class="field"
              type="number"
              required
              min={0}
              max={step}
              value={target}
              onInput={(event) => setTarget(event.currentTarget.value)}
            />
            <span class="dim">{lines && `gives up ${plural(step - Number(target), "step")}`}</span>
          </label>
        )}
        <label>
          Multiply the rate by
          <input
            class="field"
            type="number"
            required
            min={0}
            step="any"
            value={factor}
            onInput={(event) => setFactor(event.currentTarget.value)}
          />
          <span class="dim">
            {lines && rate !== undefined && `${formatFloat(rate)} → ${formatFloat(Number(rate) * Number(factor))}`}
          </span>
        </label>
        <label class="repair-check">
          <input type="checkbox" checked={resumes} onChange={(event) => setResumes(event.currentTarget.checked)} />
          {rewindTo === null && session.stop?.incident ? "Skip the bad step, and continue" : "Continue afterwards"}
        </label>
        {lines === null ? (
          <p class="incident-failure">
            Give {rewindTo !== null && `a whole step from 0 to ${step}, and `}a factor above 0
            {rewindTo === null && " other than 1"}.
          </p>
        ) : (
          <pre class="code-block">{lines.join("\n")}</pre>
        )}
        <div class="actions">
          <button type="button" class="button" onClick={onClose}>
            Cancel
          </button>
          <button type="submit" class="button primary" disabled={lines === null}>
            {rewindTo === null ? "Change the rate" : "Rewind"}
          </button>
        </div>
      </form>
    </Dialog>
  );
}
