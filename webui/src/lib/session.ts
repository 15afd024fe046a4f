import type { Session } from "../api/types";
import { formatCount } from "./format";

export function hasEnded(session: Session): boolean {
  return session.state === "finished" || session.state === "failed" || session.state === "lost";
}

/** Whether the job is holding a bad step now. `session.incident` alone may be one that was skipped long ago. */
export function isHeld({ stop, incident }: Session): boolean {
  // A repair can make the held step finite, and the job then stands at the same step with no incident.
  if (stop === null || incident === null || stop.incident === false) return false;
  return stop.computed && stop.run.is_training && stop.run.step === incident.step;
}

/** Whether the job's probe has that capability. One that is starting has not yet said, and is taken to have it. */
export function can({ state, capabilities }: Session, capability: string): boolean {
  return state === "starting" || (capabilities?.includes(capability) ?? true);
}

/** What a rewind to that step does to this job, in sentences. */
export function describeRewind(session: Session, step: number): string {
  const when = `step ${formatCount(step)}`;
  return can(session, "replay")
    ? `The weights, the optimiser and the place in the input become those of ${when}. The training since then is given up, and its checkpoints are moved aside.`
    : `The weights, buffers and optimiser become those of the snapshot nearest to ${when}. The script's loop and its data go on from where they are.`;
}

export function wasEndedByIncident(session: Session): boolean {
  return session.exit_status === 3 && session.incident !== null;
}

const URGENCY = { paused: 1, lost: 2, failed: 3, starting: 4, running: 4, finished: 5 };

/** Those that wait for a person come first, and among equals the newest. */
export function byAttention(sessions: Iterable<Session>): Session[] {
  const urgency = (session: Session) => (isHeld(session) ? 0 : URGENCY[session.state]);
  return [...sessions].sort((a, b) => urgency(a) - urgency(b) || b.created - a.created);
}
