import type { Session } from "../api/types";
import { useIsLive, useServer } from "../state/server";
import { Icon, type IconName } from "./Icon";

interface Props {
  session: Session;
  line: string;
  icon: IconName;
  enabled?: boolean;
  primary?: boolean;
  children: string;
}

/** Controls the job, but only from the stop on the screen: a second click, or a colleague's, cannot move it twice. */
export function CommandButton({ session, line, icon, enabled = true, primary = false, children }: Props) {
  const server = useServer();
  // A button that is really disabled loses the focus, and Enter could not run it again at the next stop.
  const usable = useIsLive() && enabled;
  return (
    <button
      type="button"
      class={primary ? "button primary" : "button"}
      title={`Runs: ${line}`}
      aria-disabled={!usable}
      onClick={() => usable && server.run(session.id, line, session.stop?.id)}
    >
      <Icon name={icon} />
      {children}
    </button>
  );
}
