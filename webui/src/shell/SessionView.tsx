import { useLayoutEffect, useRef } from "preact/hooks";
import type { Session } from "../api/types";
import { SplitPane } from "../components/SplitPane";
import { Loading } from "../components/States";
import { consoleIsOpen } from "../state/layout";
import { navigate, redirect, route } from "../state/route";
import { useServer } from "../state/server";
import { useQuery } from "../state/use-query";
import { KeptStopsContext } from "../state/use-stop";
import { SessionHeader } from "../views/control/SessionHeader";
import { hasOpenIncident } from "../views/incident/presence";
import { defaultView, VIEWS, type View } from "../views/registry";
import { Drawer } from "./Drawer";
import { EndNotice } from "./EndNotice";
import { IncidentStrip } from "./IncidentStrip";
import { StopPicker } from "./StopPicker";
import { Tabs } from "./Tabs";
import { ViewFrame } from "./ViewFrame";
import { WarningNotice } from "./WarningNotice";
import "./SessionView.css";

export function SessionView({ session }: { session: Session }) {
  const server = useServer();
  const views = VIEWS.filter((each) => each.isOffered?.(session) ?? true);
  const view = views.find((each) => each.id === route.value.view);
  useDefaultView(session, view);

  const kept = useQuery(`${session.state} ${session.stop?.id}`, () => server.look<"stops">(session.id, "stops"));
  // Until then a view would say that there is no stop.
  const awaitsStops = view?.readsStop && !session.stop && kept.status === "loading" && !kept.previous;

  return (
    <KeptStopsContext.Provider value={kept.previous?.stops ?? []}>
      <SessionHeader session={session} />
      <EndNotice session={session} />
      <div class="tab-row">
        <Tabs session={session} views={views} current={view} />
        {view?.readsStop && <StopPicker session={session} />}
      </div>
      {view && view.id !== "incident" && hasOpenIncident(session) && <IncidentStrip session={session} />}
      {!(view?.id === "incident" && hasOpenIncident(session)) && <WarningNotice session={session} />}
      <SplitPane name="the console" direction="column" fixed="second" size={200} collapsed={!consoleIsOpen.value}>
        <div class="view" tabIndex={-1}>
          {view && !awaitsStops ? <ViewFrame key={view.id} view={view} session={session} /> : <Loading />}
        </div>
        <Drawer session={session} />
      </SplitPane>
    </KeptStopsContext.Provider>
  );
}

/** Picks a view if the address names none, and turns to a new incident unless the user has gone somewhere since. */
function useDefaultView(session: Session, view: View | undefined): void {
  const picked = useRef<unknown>(null);
  const isOpen = hasOpenIncident(session);

  useLayoutEffect(() => {
    if (view || route.peek().session !== session.id) return;
    redirect({ ...route.peek(), view: defaultView(session) });
    picked.current = route.peek();
  }, [view, session]);

  useLayoutEffect(() => {
    if (isOpen && picked.current === route.peek()) navigate({ view: "incident" });
  }, [isOpen]);
}
