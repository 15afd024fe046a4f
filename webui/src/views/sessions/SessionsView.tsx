import { useMemo, useRef, useState } from "preact/hooks";
import type { Session } from "../../api/types";
import { Dialog } from "../../components/Dialog";
import { Icon } from "../../components/Icon";
import { Segmented } from "../../components/Segmented";
import { Empty } from "../../components/States";
import { formatCount, messageOf } from "../../lib/format";
import { hasEnded } from "../../lib/session";
import { useActions } from "../../state/actions";
import { amend, navigate, useParam } from "../../state/route";
import { useIsLive, useServer } from "../../state/server";
import { AttachHelp } from "./AttachHelp";
import { deleteSessions, stopSession } from "./actions";
import { GROUPS, type Group, matching, parseGroup, parseOrder, sorted } from "./listing";
import { NewSession } from "./NewSession";
import { NoSessions } from "./NoSessions";
import { SessionTable } from "./SessionTable";
import "./SessionsView.css";

const GROUP_TITLES: readonly [Group, string][] = [
  ["all", "All"],
  ["attention", "Need attention"],
  ["live", "Live"],
  ["ended", "Ended"],
];

export function SessionsView({ sessions }: { sessions: Session[] }) {
  const [dialog, setDialog] = useState<"new" | "attach" | null>(null);
  const live = useIsLive();
  const [onNew, onAttach, close] = [() => setDialog("new"), () => setDialog("attach"), () => setDialog(null)];
  useActions([
    { id: "sessions.new", title: "New session…", group: "Sessions", keys: ["n"], enabled: live, run: onNew },
    { id: "sessions.attach", title: "How to attach a job", group: "Sessions", run: onAttach },
  ]);
  return (
    <>
      {sessions.length === 0 ? (
        <NoSessions onNew={onNew} />
      ) : (
        <Overview sessions={sessions} onNew={onNew} onAttach={onAttach} />
      )}
      {dialog === "new" && <NewSession onClose={close} />}
      {dialog === "attach" && (
        <Dialog title="Attach a job" onClose={close} wide>
          <AttachHelp />
          <div class="actions">
            <button type="button" class="button" onClick={close}>
              Close
            </button>
          </div>
        </Dialog>
      )}
    </>
  );
}

function Overview({ sessions, onNew, onAttach }: { sessions: Session[]; onNew(): void; onAttach(): void }) {
  const { client } = useServer();
  const live = useIsLive();
  const search = useRef<HTMLInputElement>(null);
  const [refusal, setRefusal] = useState<string | null>(null);
  const query = useParam("search") ?? "";
  const group = parseGroup(useParam("show"));
  const sort = useParam("sort");
  const found = useMemo(() => matching(sessions, query), [sessions, query]);
  const shown = useMemo(() => sorted(found.filter(GROUPS[group]), parseOrder(sort)), [found, group, sort]);
  const ended = shown.filter(hasEnded);

  useActions([
    {
      id: "sessions.search",
      title: "Search sessions",
      group: "Sessions",
      keys: ["/"],
      run: () => search.current?.select(),
    },
  ]);

  function attempt(action: Promise<void>): void {
    setRefusal(null);
    action.catch((error: unknown) => setRefusal(messageOf(error)));
  }

  function leaveSearch(event: KeyboardEvent): void {
    if (event.key === "Enter" && shown[0]) navigate({ session: shown[0].id });
    if (event.key !== "ArrowDown") return;
    event.preventDefault();
    document.querySelector<HTMLElement>(".jobs a")?.focus();
  }

  return (
    <div class="overview">
      <div class="view-bar">
        <h1>Sessions</h1>
        <input
          ref={search}
          type="search"
          class="field"
          aria-label="Search sessions"
          placeholder="Search name, host, label…"
          value={query}
          onInput={(event) => amend({ search: event.currentTarget.value })}
          onKeyDown={leaveSearch}
        />
        <Segmented
          label="Show"
          value={group}
          options={GROUP_TITLES.map(([value, title]) => ({
            value,
            label: `${title} (${formatCount(found.filter(GROUPS[value]).length)})`,
          }))}
          onChange={(value) => amend({ show: value === "all" ? null : value })}
        />
        <span class="spacer" />
        {ended.length > 1 && (
          <button
            type="button"
            class="button quiet"
            disabled={!live}
            onClick={() => attempt(deleteSessions(client, ended))}
          >
            <Icon name="trash" />
            Delete {formatCount(ended.length)} ended…
          </button>
        )}
        <button type="button" class="button overview-attach" onClick={onAttach}>
          <Icon name="terminal" />
          Attach a job
        </button>
        <button type="button" class="button primary" disabled={!live} onClick={onNew}>
          <Icon name="plus" />
          New session
        </button>
      </div>
      {refusal !== null && (
        <p class="refusal" role="alert">
          <span class="spacer">{refusal}</span>
          <button type="button" class="button quiet" aria-label="Dismiss" onClick={() => setRefusal(null)}>
            <Icon name="cross" />
          </button>
        </p>
      )}
      {shown.length > 0 ? (
        <SessionTable
          sessions={shown}
          order={parseOrder(sort)}
          onStop={(session) => attempt(stopSession(client, session))}
          onDelete={(session) => attempt(deleteSessions(client, [session]))}
        />
      ) : (
        <NothingShown isCalm={group === "attention" && query === ""} />
      )}
    </div>
  );
}

function NothingShown({ isCalm }: { isCalm: boolean }) {
  return (
    <Empty title={isCalm ? "No session needs attention" : "No session matches"} icon={isCalm ? "check" : "search"}>
      <button type="button" class="button" onClick={() => amend({ search: null, show: null })}>
        Show all
      </button>
    </Empty>
  );
}
