import type { Session } from "../api/types";
import { Icon, type IconName } from "../components/Icon";
import { StateBadge } from "../components/StateBadge";
import { formatCount } from "../lib/format";
import { formatShortcut } from "../lib/keys";
import { railIsOpen, toggleRail } from "../state/layout";
import { hrefOf } from "../state/route";
import { theme, toggleTheme } from "../state/theme";
import { Brand } from "./Brand";
import { openOverlay } from "./Overlays";
import "./Rail.css";

/** Those that need attention come first, and the table has the rest. */
const LISTED_SESSIONS = 30;

/** Beside a session it lists the others. Above the table of sessions, and on a phone, it is only a bar of tools. */
export function Rail({ sessions, selected }: { sessions: Session[]; selected: Session | undefined }) {
  const listed = sessions.slice(0, LISTED_SESSIONS);
  if (selected && !listed.includes(selected)) listed.push(selected);
  return (
    <aside class="rail" aria-label="trainstop">
      <a class="rail-brand" href={hrefOf({ session: null })} title="All sessions" aria-label="trainstop: all sessions">
        <Brand />
      </a>
      <button
        type="button"
        class="button rail-search"
        aria-label="Find anything"
        onClick={() => openOverlay("palette")}
      >
        <Icon name="search" />
        <span>Find anything</span>
        <kbd>{formatShortcut("Mod+k")}</kbd>
      </button>
      {selected && (
        <nav class="rail-sessions" aria-label="Sessions">
          <a class="rail-all" href={hrefOf({ session: null })}>
            All sessions <span class="dim">{formatCount(sessions.length)}</span>
          </a>
          <ul>
            {listed.map((session) => (
              <SessionLink key={session.id} session={session} isCurrent={session === selected} />
            ))}
          </ul>
        </nav>
      )}
      <div class="rail-tools">
        <Tool icon="help" label="Keyboard shortcuts" onClick={() => openOverlay("shortcuts")} />
        <Tool icon="theme" label={theme.value === "dark" ? "Light theme" : "Dark theme"} onClick={toggleTheme} />
        <Tool
          icon="sidebar"
          label={railIsOpen.value ? "Hide the sessions" : "Show the sessions"}
          onClick={toggleRail}
        />
      </div>
    </aside>
  );
}

function Tool({ icon, label, onClick }: { icon: IconName; label: string; onClick(): void }) {
  return (
    <button type="button" class={`button quiet rail-${icon}`} aria-label={label} title={label} onClick={onClick}>
      <Icon name={icon} />
    </button>
  );
}

function SessionLink({ session, isCurrent }: { session: Session; isCurrent: boolean }) {
  return (
    <li>
      <a href={hrefOf({ session: session.id })} aria-current={isCurrent ? "page" : undefined}>
        <span class="rail-name" title={session.name}>
          {session.name}
          {session.mode && session.mode !== "train" && <span class="dim"> {session.mode}</span>}
        </span>
        <span class="rail-progress">
          <StateBadge session={session} />
          <span class="dim">step {formatCount(session.step)}</span>
        </span>
      </a>
    </li>
  );
}
