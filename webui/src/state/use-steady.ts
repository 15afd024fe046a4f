import { useEffect, useState } from "preact/hooks";
import type { Session } from "../api/types";

/** Long enough for most moves of the stepper, during which the job has no stop. */
const MOVE_MS = 500;

/** The session as it last stood, for as long as a short move takes, so that what shows a stop neither flickers nor loses the focus. */
export function useSteady(session: Session): Session {
  const [held, setHeld] = useState<Session>();
  const isMoving = session.state === "running";
  useEffect(() => {
    if (!isMoving) setHeld(session);
  }, [isMoving, session]);
  useEffect(() => {
    const timer = isMoving ? setTimeout(() => setHeld(undefined), MOVE_MS) : undefined;
    return () => clearTimeout(timer);
  }, [isMoving]);
  return isMoving && held?.id === session.id ? held : session;
}
