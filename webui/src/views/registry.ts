import type { ComponentType } from "preact";
import type { Session } from "../api/types";
import type { IconName } from "../components/Icon";
import type { ViewId } from "../lib/link";
import { hasIncident, hasOpenIncident } from "./incident/presence";

export type ViewComponent = ComponentType<{ session: Session }>;

export interface View {
  id: ViewId;
  title: string;
  icon: IconName;
  /** Whether it shows one stop, which the user may then choose. */
  readsStop?: boolean;
  isOffered?(session: Session): boolean;
  load(): Promise<ViewComponent>;
}

/** The tabs, in order. Each view is fetched when it is first opened. */
export const VIEWS: readonly View[] = [
  {
    id: "incident",
    title: "Incident",
    icon: "alert",
    isOffered: hasIncident,
    load: async () => (await import("./incident/IncidentView")).IncidentView,
  },
  {
    id: "tensors",
    title: "Tensors",
    icon: "grid",
    readsStop: true,
    load: async () => (await import("./tensors/TensorsView")).TensorsView,
  },
  {
    id: "graph",
    title: "Graph",
    icon: "graph",
    readsStop: true,
    load: async () => (await import("./graph/GraphView")).GraphView,
  },
  {
    id: "source",
    title: "Source",
    icon: "code",
    readsStop: true,
    load: async () => (await import("./source/SourceView")).SourceView,
  },
  { id: "charts", title: "Charts", icon: "chart", load: async () => (await import("./charts/ChartsView")).ChartsView },
  {
    id: "control",
    title: "Control",
    icon: "sliders",
    load: async () => (await import("./control/ControlView")).ControlView,
  },
  { id: "log", title: "Log", icon: "list", load: async () => (await import("./log/LogView")).LogView },
];

/** Where a link that names no view lands. */
export function defaultView(session: Session): ViewId {
  if (hasOpenIncident(session)) return "incident";
  return session.state === "paused" ? "tensors" : "charts";
}
