import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import type { Session } from "../api/types";
import { Icon } from "../components/Icon";
import { Message } from "../components/Message";
import { Loading } from "../components/States";
import { isHeld } from "../lib/session";
import { useActions } from "../state/actions";
import { isPhone, railIsOpen, toggleRail } from "../state/layout";
import { hrefOf, isArriving, navigate, redirect, route } from "../state/route";
import { useServer } from "../state/server";
import { toggleTheme } from "../state/theme";
import { SessionsView } from "../views/sessions/SessionsView";
import { Overlays } from "./Overlays";
import { Rail } from "./Rail";
import { SessionView } from "./SessionView";
import "./Workspace.css";

export function Workspace() {
  const { client, store } = useServer();
  const sessions = store.sessions.value;
  const id = route.value.session;
  const selected = sessions?.find((session) => session.id === id);
  const rail = !selected || isPhone.value ? "bar" : railIsOpen.value ? "open" : "narrow";

  // The server's own link names no session. If it has only one, a table of them would be a detour.
  useLayoutEffect(() => {
    const [first, second] = sessions ?? [];
    if (!first || !isArriving.peek()) return;
    isArriving.value = false;
    if (!second && route.peek().session === null) redirect({ ...route.peek(), session: first.id });
  }, [sessions]);

  const title = selected
    ? `${selected.name} (${isHeld(selected) ? "incident" : selected.state}) · trainstop`
    : "trainstop";
  useEffect(() => {
    document.title = title;
  }, [title]);

  useActions([
    { id: "sessions", group: "Go to", title: "All sessions", keys: ["0"], run: () => navigate({ session: null }) },
    { id: "theme", group: "Page", title: "Switch between light and dark", run: toggleTheme },
    {
      id: "rail",
      group: "Page",
      title: "Show or hide the sessions",
      keys: ["Mod+b"],
      enabled: rail !== "bar",
      run: toggleRail,
    },
  ]);

  return (
    <div class="window workspace" data-rail={rail}>
      {selected && (
        <button type="button" class="button skip" onClick={() => document.querySelector<HTMLElement>(".view")?.focus()}>
          Skip to the view
        </button>
      )}
      <Rail sessions={sessions ?? []} selected={selected} />
      <main class="main">
        {client.state.value === "stale" && sessions !== null && <StaleNotice />}
        {selected ? <SessionView key={selected.id} session={selected} /> : <NoneSelected sessions={sessions} id={id} />}
      </main>
      <Overlays session={selected} />
    </div>
  );
}

function StaleNotice() {
  const [since] = useState(() => new Date().toLocaleTimeString());
  return (
    <p class="stale-notice" role="alert">
      <Icon name="wait" />
      The server has been out of reach since {since}, so what you see may be out of date. Reconnecting…
    </p>
  );
}

function NoneSelected({ sessions, id }: { sessions: Session[] | null; id: string | null }) {
  const { client, store } = useServer();
  if (sessions !== null && id === null) return <SessionsView sessions={sessions} />;
  if (sessions !== null) {
    return (
      <Message title="No such session">
        <p>
          This server has no session <code>{id}</code>. It may have been deleted, or the link may be for another server.
        </p>
        <p>
          <a href={hrefOf({ session: null })}>See all sessions</a>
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
  if (store.error.value === null) return <Loading what="the sessions" />;
  return (
    <Message title="The sessions could not be listed">
      <p>{store.error.value}</p>
    </Message>
  );
}
