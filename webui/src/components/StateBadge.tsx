import type { Session } from "../api/types";
import { isHeld } from "../lib/session";
import { Icon, type IconName } from "./Icon";

const LOOKS: Record<Session["state"] | "incident", { tone: string; icon: IconName }> = {
  starting: { tone: "", icon: "wait" },
  running: { tone: "good", icon: "play" },
  paused: { tone: "warning", icon: "pause" },
  incident: { tone: "danger", icon: "alert" },
  finished: { tone: "", icon: "check" },
  failed: { tone: "danger", icon: "cross" },
  lost: { tone: "danger", icon: "cross" },
};

export function StateBadge({ session }: { session: Session }) {
  const state = isHeld(session) ? "incident" : session.state;
  return (
    <span class={`badge ${LOOKS[state].tone}`}>
      <Icon name={LOOKS[state].icon} />
      {state}
    </span>
  );
}
