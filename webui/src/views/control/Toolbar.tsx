import { useState } from "preact/hooks";
import type { Session } from "../../api/types";
import { Icon } from "../../components/Icon";
import { formatShortcut } from "../../lib/keys";
import { can, isHeld } from "../../lib/session";
import { useActions } from "../../state/actions";
import { showConsole } from "../../state/layout";
import { useIsLive, useServer } from "../../state/server";
import { stopJob } from "../../state/stop-job";
import { type Move, movesOf, type Stepper } from "./moves";
import { RewindDialog } from "./RewindDialog";
import "./Toolbar.css";

type Control = Move & { run(): void };

export function Toolbar({ session, stepper }: { session: Session; stepper: Stepper | undefined }) {
  const server = useServer();
  const isLive = useIsLive();
  const [isRewinding, setRewinding] = useState(false);

  // Only from the stop on the screen: a second click, or a colleague's, cannot move the job twice.
  async function make({ line }: Move): Promise<void> {
    if ((await server.attempt(session.id, line, session.stop?.id)) !== null) showConsole();
  }

  const rewind: Control = {
    id: "rewind",
    label: "Rewind…",
    title: "Rewind the job to an earlier step",
    icon: "history",
    keys: ["Shift+F9"],
    line: "rewind",
    obstacle: session.state !== "paused" ? "Pause the job first" : session.step === 0 ? "No step has been taken" : null,
    run: () => setRewinding(true),
  };
  const stop: Control = {
    id: "stop",
    label: "Stop…",
    title: "Stop the job",
    icon: "stop",
    keys: [],
    line: "stop",
    obstacle: null,
    run: () => void stopJob(server, session),
  };
  const groups: Control[][] = [
    ...movesOf(session, stepper).map((group) => group.map((move) => ({ ...move, run: () => void make(move) }))),
    can(session, "snapshots") && !stepper ? [rewind, stop] : [stop],
  ].map((group) => group.map((each) => (isLive ? each : { ...each, obstacle: "The server is out of reach" })));

  useActions(
    groups.flat().map(({ id, title, keys, obstacle, run }) => {
      return { id: `job.${id}`, group: "Job", title, keys, enabled: obstacle === null, run };
    }),
  );

  const primary = stepper ? "step" : session.state === "running" ? "pause" : "continue";
  return (
    <div class={isHeld(session) && !stepper ? "toolbar toolbar-held" : "toolbar"}>
      {groups.flatMap((group) =>
        group.map((each, place) => (
          <ToolbarButton key={each.id} control={each} isFirst={place === 0} isPrimary={each.id === primary} />
        )),
      )}
      {isRewinding && <RewindDialog session={session} onClose={() => setRewinding(false)} />}
    </div>
  );
}

function ToolbarButton({ control, isFirst, isPrimary }: { control: Control; isFirst: boolean; isPrimary: boolean }) {
  const { id, label, title, icon, keys, line, obstacle, run } = control;
  const shortcuts = keys.length > 0 ? ` (${keys.map((each) => formatShortcut(each)).join(" or ")})` : "";
  const looks = [isFirst && "toolbar-first", isPrimary && "primary", id === "stop" && "danger"].filter(Boolean);
  // A button that is really disabled loses the focus, and Enter could not run it again at the next stop.
  return (
    <button
      type="button"
      class={`button ${looks.join(" ")}`}
      title={`${title}${shortcuts}\n${obstacle ?? `Runs: ${line}`}`}
      data-action={`job.${id}`}
      aria-keyshortcuts={keys[0]}
      aria-disabled={obstacle !== null}
      onClick={() => obstacle === null && run()}
    >
      <Icon name={icon} />
      <span>{label}</span>
    </button>
  );
}
