import { useEffect, useState } from "preact/hooks";
import type { Session } from "../../api/types";
import type { Stepper } from "./moves";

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
