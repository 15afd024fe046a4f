import type { Session } from "../../api/types";
import { SessionList } from "../../shell/SessionList";
import { NoSessions } from "./NoSessions";

export function SessionsView({ sessions }: { sessions: Session[] }) {
  return sessions.length === 0 ? <NoSessions /> : <SessionList sessions={sessions} selectedId={null} />;
}
