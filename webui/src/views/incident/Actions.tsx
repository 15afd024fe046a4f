import { useState } from "preact/hooks";
import type { Incident, Session, Warning } from "../../api/types";
import { confirm } from "../../components/Dialog";
import { Icon, type IconName } from "../../components/Icon";
import { formatCount, plural } from "../../lib/format";
import { describeRewind, isHeld } from "../../lib/session";
import { type Action, useActions } from "../../state/actions";
import { perform } from "../../state/perform";
import { useIsLive, useServer } from "../../state/server";
import { Outcome } from "./Outcome";
import { RepairDialog } from "./RepairDialog";
import { powersOf, type Remedy, remediesFor, rewindTarget } from "./remedies";
import "./Actions.css";

interface Props {
  session: Session;
  incident: Incident | null;
  warning: Warning | null;
  /** The stop on show, for its bundle. */
  stop: number | undefined;
}

interface Choice extends Action {
  icon: IconName;
  hint: string;
  danger?: boolean;
}

/** The way on that suits the fault, and then all else that the job can do. */
export function Actions({ session, incident, warning, stop }: Props) {
  const server = useServer();
  const [working, setWorking] = useState<string | null>(null);
  const [failure, setFailure] = useState<string | null>(null);
  const [dialog, setDialog] = useState<"rewind" | "rate" | null>(null);
  const enabled = useIsLive() && working === null;
  const can = powersOf(session);
  const step = session.stop?.run.step ?? session.step;
  const isWaiting = session.stop !== null && stop === session.stop.id && (isHeld(session) || incident === null);
  const [best, ...others] = isWaiting ? remediesFor(session, incident, warning) : [];

  async function carryOut(lines: readonly string[]): Promise<void> {
    setFailure(null);
    // `continue` answers only at the next stop, which may be hours away.
    const onLine = (line: string) => setWorking(line === "continue" ? null : line);
    const refusal = await perform(server, session.id, lines, { ifStop: session.stop?.id, onLine });
    setWorking(null);
    setFailure(refusal);
  }

  async function apply({ lines, rewindsTo }: Remedy): Promise<void> {
    const agreed =
      rewindsTo === undefined ||
      (await confirm({
        title: `Go back to step ${formatCount(rewindsTo)}?`,
        message: `This gives up ${plural(step - rewindsTo, "step")}, and trains on at a tenth of the learning rate. ${describeRewind(session, rewindsTo)}`,
        action: "Rewind and continue",
      }));
    if (agreed) await carryOut(lines);
  }

  async function end(): Promise<void> {
    const message = `The job ends at step ${formatCount(step)}. The held step is not committed.`;
    if (await confirm({ title: `Stop ${session.name}?`, message, action: "Stop the job" })) await carryOut(["stop"]);
  }

  const choices: Choice[] = [];
  const offer = (id: string, title: string, icon: IconName, hint: string, run: () => void, danger = false) =>
    choices.push({ id: `incident.${id}`, group: "Incident", title, icon, hint, enabled, run, danger });
  for (const remedy of others) {
    const icon = remedy.id === "continue" ? "play" : "skip";
    offer(remedy.id, remedy.title, icon, `${remedy.reason} Runs: ${remedy.lines.join("; ")}`, () => apply(remedy));
  }
  if (!isWaiting && can.resume) offer("continue", "Continue", "play", "Runs: continue", () => carryOut(["continue"]));
  if (isWaiting && can.rewind) offer("rewind", "Rewind…", "history", "Go back to any step", () => setDialog("rewind"));
  if (isWaiting && can.repair)
    offer("rate", "Change the rate…", "sliders", "Multiply the learning rate by any factor", () => setDialog("rate"));
  if (stop !== undefined) {
    const line = stop === session.stop?.id ? "bundle" : `bundle --stop ${stop}`;
    const hint = `The evidence as one file, for trainstop open. Runs: ${line}`;
    offer("bundle", "Download the bundle", "download", hint, () => carryOut([line]));
  }
  if (isWaiting) offer("stop", "Stop…", "stop", "Runs: stop", end, true);
  const recommended = best && {
    id: "incident.best",
    group: "Incident",
    title: best.title,
    enabled,
    run: () => apply(best),
  };
  useActions(recommended ? [recommended, ...choices] : choices);

  return (
    <section class="incident-actions" aria-label="What to do">
      {best && (
        <>
          <button type="button" class="button primary" aria-disabled={!enabled} onClick={() => enabled && apply(best)}>
            <Icon name="play" />
            {best.title}
          </button>
          <p class="dim">{best.reason}</p>
        </>
      )}
      {!isWaiting && working === null && <Outcome session={session} />}
      {working !== null && (
        <p class="incident-working" aria-live="polite">
          <span class="spinner" /> Running <code>{working}</code>
        </p>
      )}
      {failure !== null && (
        <p class="incident-failure" role="alert">
          {failure}
        </p>
      )}
      <div class="actions">
        {choices.map(({ id, title, icon, hint, danger, run }) => (
          <button
            key={id}
            type="button"
            class={danger ? "button danger" : "button"}
            title={hint}
            data-action={id}
            aria-disabled={!enabled}
            onClick={() => enabled && run()}
          >
            <Icon name={icon} />
            {title}
          </button>
        ))}
      </div>
      {isWaiting && dialog !== null && (
        <RepairDialog
          session={session}
          rewindTo={dialog === "rewind" ? rewindTarget(step, incident) : null}
          onClose={() => setDialog(null)}
          onSubmit={carryOut}
        />
      )}
    </section>
  );
}
