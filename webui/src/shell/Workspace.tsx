import { useEffect } from "preact/hooks";
import { Icon } from "../components/Icon";
import { Message } from "../components/Message";
import { isHeld } from "../lib/session";
import { route } from "../state/route";
import { useServer } from "../state/server";
import { theme, toggleTheme } from "../state/theme";
import { SessionsView } from "../views/sessions/SessionsView";
import { Brand } from "./Brand";
import { SessionList } from "./SessionList";
import { SessionView } from "./SessionView";
import "./Workspace.css";

export function Workspace() {
  const { client, store } = useServer();
  const sessions = store.sessions.value;
  const id = route.value.session;
  const selected = sessions?.find((session) => session.id === id);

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
        {sessions !== null && id !== null && <SessionList sessions={sessions} selectedId={id} />}
      </aside>
      <main class="main">
        {client.state.value === "stale" && sessions !== null && (
          <p class="stale-notice" role="alert">
            <Icon name="wait" />
            The server is out of reach, so what you see may be out of date. Reconnecting…
          </p>
        )}
        {selected ? (
          <SessionView key={selected.id} session={selected} />
        ) : id === null && sessions !== null ? (
          <SessionsView sessions={sessions} />
        ) : (
          <NothingSelected id={id} />
        )}
      </main>
    </div>
  );
}

function NothingSelected({ id }: { id: string | null }) {
  const { client, store } = useServer();
  const sessions = store.sessions.value;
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
