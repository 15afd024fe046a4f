import { useLayoutEffect } from "preact/hooks";
import type { Session } from "../api/types";
import { SplitPane } from "../components/SplitPane";
import { Loading } from "../components/States";
import { consoleIsOpen } from "../state/layout";
import { hrefOf, redirect, route } from "../state/route";
import { useServer } from "../state/server";
import { useQuery } from "../state/use-query";
import { KeptStopsContext } from "../state/use-stop";
import { Console } from "../views/control/Console";
import { SessionHeader } from "../views/control/SessionHeader";
import { defaultView, VIEWS } from "../views/registry";
import { EndNotice } from "./EndNotice";
import { ViewFrame } from "./ViewFrame";
import { WarningNotice } from "./WarningNotice";
import "./SessionView.css";

export function SessionView({ session }: { session: Session }) {
  const server = useServer();
  const views = VIEWS.filter((each) => each.isOffered?.(session) ?? true);
  const view = views.find((each) => each.id === route.value.view);
  const kept = useQuery(`${session.state} ${session.stop?.id}`, () => server.look<"stops">(session.id, "stops"));
  useLayoutEffect(() => {
    if (!view) redirect({ ...route.peek(), view: defaultView(session) });
  }, [view, session]);
  return (
    <KeptStopsContext.Provider value={kept.previous?.stops ?? []}>
      <SessionHeader session={session} />
      <EndNotice session={session} />
      <WarningNotice session={session} />
      <nav class="view-bar" aria-label="Views">
        {views.map(({ id, title }) => (
          <a key={id} href={hrefOf({ view: id })}>
            {title}
          </a>
        ))}
      </nav>
      <SplitPane name="the console" direction="column" fixed="second" size={200} collapsed={!consoleIsOpen.value}>
        <div class="view">{view ? <ViewFrame key={view.id} view={view} session={session} /> : <Loading />}</div>
        <div class="drawer">
          <Console session={session} />
        </div>
      </SplitPane>
    </KeptStopsContext.Provider>
  );
}
