import { useEffect, useState } from "preact/hooks";
import type { Session, Stop } from "../../api/types";
import { CommandButton } from "../../components/CommandButton";
import { formatCount } from "../../lib/format";

type Stepper = NonNullable<Stop["stepper"]>;

/** Long enough for most moves of the stepper, during which the job runs and has no stop. */
const MOVE_MS = 500;

/** Where the stepper stands. It outlasts a short move, so that its buttons neither flicker nor lose the focus. */
export function useStepper({ stop }: Session): Stepper | undefined {
  const [last, setLast] = useState<Stepper | undefined>();
  useEffect(() => {
    if (stop !== null) return setLast(stop.stepper);
    const timer = setTimeout(() => setLast(undefined), MOVE_MS);
    return () => clearTimeout(timer);
  }, [stop]);
  return stop === null ? last : stop.stepper;
}

/** Stands in for the toolbar and the stop's description while a run is open in the stepper. */
export function StepperBar({ session, stepper }: { session: Session; stepper: Stepper }) {
  const { position, count, next } = stepper;
  const paused = session.state === "paused";
  return (
    <>
      <div class="actions">
        <CommandButton session={session} line="step" icon="run" enabled={paused && next !== null} primary>
          Step
        </CommandButton>
        <CommandButton session={session} line="back" icon="back" enabled={paused && position > 0}>
          Back
        </CommandButton>
        <CommandButton session={session} line="exit" icon="cross" enabled={paused}>
          Exit the stepper
        </CommandButton>
      </div>
      <p class="stop-description">
        <span class="dim">
          {formatCount(position)} of {formatCount(count)} nodes computed{next !== null && ". Next:"}
        </span>{" "}
        {next !== null && <code>{next}</code>}
      </p>
    </>
  );
}
