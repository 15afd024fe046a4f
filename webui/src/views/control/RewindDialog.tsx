import { useState } from "preact/hooks";
import type { Session } from "../../api/types";
import { Dialog } from "../../components/Dialog";
import { describeRewind } from "../../lib/session";
import { CommandForm } from "./CommandForm";

export function RewindDialog({ session, onClose }: { session: Session; onClose(): void }) {
  const [steps, setSteps] = useState("1");
  const target = Math.max(0, session.step - Math.max(1, Math.floor(Number(steps))));
  return (
    <Dialog title="Rewind the job" onClose={onClose}>
      <CommandForm id={session.id} line={`rewind ${Number(steps)}`} action="Rewind" onClose={onClose}>
        <label class="form-row">
          Steps to go back
          <input
            class="field"
            type="number"
            required
            min={1}
            max={session.step}
            value={steps}
            onFocus={(event) => event.currentTarget.select()}
            onInput={(event) => setSteps(event.currentTarget.value)}
          />
        </label>
        <p class="dim">{describeRewind(session, target)}</p>
      </CommandForm>
    </Dialog>
  );
}
