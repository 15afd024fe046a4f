import { useEffect } from "preact/hooks";
import { isHeld } from "../lib/session";
import { replaceSelection, selectedId } from "../state/address";
import { useServer } from "../state/server";
import { theme, toggleTheme } from "../state/theme";
import { Brand } from "./Brand";
import { Icon } from "./Icon";
import { Message } from "./Message";
import { NoSessions } from "./NoSessions";
import { SessionList } from "./SessionList";
import { SessionView } from "./SessionView";
import "./Workspace.css";

export function Workspace() {
  const { client, store } = useServer();
  const sessions = store.sessions.value;
  const id = selectedId.value;
  const selected = sessions?.find((session) => session.id === id);

  // The choice goes into the address, so that the page does not jump when the order of the list changes.
  const defaultId = id === null ? sessions?.[0]?.id : undefined;
  useEffect(() => {
    if (defaultId !== undefined) replaceSelection(defaultId);
  }, [defaultId]);

  const title = selected
    ? `${selected.name} (${isHeld(selected) ? "incident" : selected.state}) · trainstop`
    : "trainstop";
  useEffect(() => {
    document.title = title;
  }, [title]);

  return (
    <div class="window workspace">
      <aside class="sidebar">
        <div class="sidebar-top">
          <Brand />
          <button
            type="button"
            class="button quiet"
            aria-label="Dark theme"
            title="Switch between light and dark"
            aria-pressed={theme.value === "dark"}
            onClick={toggleTheme}
          >
            <Icon name="theme" />
          </button>
        </div>
        {sessions !== null && sessions.length > 0 && <SessionList sessions={sessions} selectedId={id} />}
      </aside>
      <main class="main">
        {client.state.value === "stale" && sessions !== null && (
          <p class="stale-notice" role="alert">
            <Icon name="wait" />
            The server is out of reach, so what you see may be out of date. Reconnecting…
          </p>
        )}
        {selected ? <SessionView key={selected.id} session={selected} /> : <NothingSelected id={id} />}
      </main>
    </div>
  );
}

function NothingSelected({ id }: { id: string | null }) {
  const { client, store } = useServer();
  const sessions = store.sessions.value;
  if (sessions?.length === 0) return <NoSessions />;
  if (sessions !== null && id !== null) {
    return (
      <Message title="No such session">
        <p>
          This server has no session <code>{id}</code>. Pick one from the list.
        </p>
      </Message>
    );
  }
  if (client.state.value === "stale") {
    return (
      <Message title="The server is out of reach">
        <p>Check that trainstop is running and that your tunnel, if you use one, is open. This page keeps trying.</p>
      </Message>
    );
  }
  if (store.error.value === null) return <Message title="Connecting…" />;
  return (
    <Message title="The sessions could not be listed">
      <p>{store.error.value}</p>
    </Message>
  );
}
