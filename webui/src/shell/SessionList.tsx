import type { Session } from "../api/types";
import { StateBadge } from "../components/StateBadge";
import { formatCount } from "../lib/format";
import { fragmentOf } from "../lib/link";
import "./SessionList.css";

export function SessionList({ sessions, selectedId }: { sessions: Session[]; selectedId: string | null }) {
  return (
    <nav class="session-list" aria-label="Sessions">
      <ul>
        {sessions.map((session) => (
          <li key={session.id}>
            <a
              href={fragmentOf({ session: session.id, view: null, params: {} })}
              aria-current={session.id === selectedId ? "page" : undefined}
            >
              <span class="session-name" title={session.name}>
                {session.name}
                {session.mode && session.mode !== "train" && <span class="dim"> {session.mode}</span>}
              </span>
              <span class="session-progress">
                <StateBadge session={session} />
                <span class="dim">step {formatCount(session.step)}</span>
              </span>
            </a>
          </li>
        ))}
      </ul>
    </nav>
  );
}
