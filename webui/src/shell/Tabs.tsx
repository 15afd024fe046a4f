import { useState } from "preact/hooks";
import type { Session } from "../api/types";
import { Icon } from "../components/Icon";
import type { Route, RoutePatch } from "../lib/link";
import { useActions } from "../state/actions";
import { hrefOf, navigate, route } from "../state/route";
import { hasOpenIncident } from "../views/incident/presence";
import { VIEWS, type View } from "../views/registry";

interface Props {
  session: Session;
  views: View[];
  current: View | undefined;
}

export function Tabs({ session, views, current }: Props) {
  // Each tab opens as it was left.
  const [left] = useState(() => new Map<View, Route["params"]>());
  const { params } = route.value;
  if (current && current.id === route.value.view) left.set(current, params);
  const wayTo = (view: View): RoutePatch => ({ view: view.id, params: { ...left.get(view), stop: params.stop } });
  const keyOf = (view: View) => String(VIEWS.indexOf(view) + 1);

  useActions(
    views.map((view) => {
      return {
        id: `view.${view.id}`,
        group: "Go to",
        title: view.title,
        keys: [keyOf(view)],
        run: () => navigate(wayTo(view)),
      };
    }),
  );

  return (
    <nav class="tabs" aria-label="Views">
      {views.map((view) => (
        <a
          key={view.id}
          class={view.id === "incident" && hasOpenIncident(session) ? "tab-alarm" : undefined}
          href={hrefOf(wayTo(view))}
          aria-current={view === current ? "page" : undefined}
          aria-keyshortcuts={keyOf(view)}
        >
          <Icon name={view.icon} />
          {view.title}
        </a>
      ))}
    </nav>
  );
}
