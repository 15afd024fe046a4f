import { useState } from "preact/hooks";
import type { Session } from "../api/types";
import { formatCount, formatFloat, plural } from "../lib/format";
import { hasEnded } from "../lib/session";
import { useLoss } from "../state/use-loss";
import { LossChart } from "./LossChart";
import { Panel, Placeholder } from "./Panel";

export function LossPanel({ session }: { session: Session }) {
  const { curve, dropped, error } = useLoss(session.id);
  const [pointed, setPointed] = useState<number | null>(null);

  const index = pointed ?? curve.steps.length - 1;
  const step = curve.steps[index];
  const loss = curve.losses[index] ?? null;
  const reading =
    step === undefined ? "" : `${loss === null ? "not finite" : formatFloat(loss)} at step ${formatCount(step)}`;
  const warning = dropped > 0 && <span class="badge warning">{plural(dropped, "step")} not reported</span>;

  return (
    <Panel title="Loss" note={reading} tools={warning}>
      {curve.steps.length > 0 ? (
        <LossChart curve={curve} incidentStep={session.incident?.step ?? null} onPoint={setPointed} />
      ) : (
        <Placeholder>
          {error ??
            (hasEnded(session) ? "The job reported no loss." : "The loss appears after the first training step.")}
        </Placeholder>
      )}
    </Panel>
  );
}
