import type { Session } from "../../api/types";
import { isHeld, wasEndedByIncident } from "../../lib/session";

/** Whether the session has an Incident tab. */
export function hasIncident(session: Session): boolean {
  return session.incident !== null || Boolean(session.stop?.finding);
}

/** Whether it is unresolved: the session then opens on it, and other tabs carry a line about it. */
export function hasOpenIncident(session: Session): boolean {
  return isHeld(session) || wasEndedByIncident(session) || Boolean(session.stop?.finding);
}
