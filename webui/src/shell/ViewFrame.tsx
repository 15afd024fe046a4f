import { useEffect, useErrorBoundary, useState } from "preact/hooks";
import type { Session } from "../api/types";
import { Failure, Loading } from "../components/States";
import { messageOf } from "../lib/format";
import { useIsLive } from "../state/server";
import type { View, ViewComponent } from "../views/registry";

const loaded = new Map<View, ViewComponent>();

/** Fetches a view's code. A fault in it leaves the toolbar and the console working. It must be keyed by the view. */
export function ViewFrame({ view, session }: { view: View; session: Session }) {
  const [Component, setComponent] = useState(() => loaded.get(view));
  const [isUnreachable, setUnreachable] = useState(false);
  const [fault, recover] = useErrorBoundary((error) => console.error(error));

  const live = useIsLive();
  useEffect(() => {
    if (!live) return;
    view.load().then(
      (component) => {
        loaded.set(view, component);
        setComponent(() => component);
      },
      () => setUnreachable(true),
    );
  }, [view, live]);

  if (fault) return <Failure title={`The ${view.title} view failed`} error={messageOf(fault)} retry={recover} />;
  if (Component) return <Component session={session} />;
  if (!isUnreachable) return <Loading />;
  // A browser remembers that a module failed to load, so only a new page can try again.
  return (
    <Failure
      title={`The ${view.title} view could not be fetched`}
      error="The server was out of reach, or has been upgraded since this page was opened."
      retry={() => location.reload()}
    />
  );
}
