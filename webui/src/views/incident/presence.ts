import type { Session } from "../../api/types";
import { hasEnded, isHeld, wasEndedByIncident } from "../../lib/session";

/** Whether the session has an Incident tab. */
export function hasIncident(session: Session): boolean {
  return session.incident !== null || Boolean(session.stop?.finding);
}

/** Whether the job got no further than its incident: it was ended, stopped or lost there, or it is a bundle of one. */
export function endsAtIncident(session: Session): boolean {
  return wasEndedByIncident(session) || (hasEnded(session) && session.step === session.incident?.step);
}

/** Whether it is unresolved: the session then opens on it, and other tabs carry a line about it. */
export function hasOpenIncident(session: Session): boolean {
  return isHeld(session) || endsAtIncident(session) || Boolean(session.stop?.finding);
}
