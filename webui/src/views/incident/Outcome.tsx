import type { Session } from "../../api/types";
import { Icon, type IconName } from "../../components/Icon";
import { formatCount, formatFloat } from "../../lib/format";
import { isHeld } from "../../lib/session";
import { hrefOf } from "../../state/route";
import { endsAtIncident } from "./presence";

function describe(session: Session): [tone: string, icon: IconName, title: string, detail: string] {
  const step = formatCount(session.step);
  const loss = session.loss === null ? "" : `, with a loss of ${formatFloat(session.loss)}`;
  if (isHeld(session))
    return ["warning", "alert", "This is an earlier incident", `The job is now held at step ${step}.`];
  if (session.state === "lost") return ["warning", "alert", "The job is out of reach", `It was last at step ${step}.`];
  if (session.state === "finished" && session.host === null) {
    return ["", "download", "This is a saved copy", "It has the evidence, and no job to control."];
  }
  if (endsAtIncident(session)) {
    const detail = "The bad step was never committed. Mend the cause, and start the job again.";
    return ["", "stop", "The job is no longer running", detail];
  }
  switch (session.state) {
    case "paused":
      return ["good", "pause", "The job is clear of this incident", `It is paused at step ${step}.`];
    case "finished":
      return ["good", "check", "The job has finished", `It reached step ${step}${loss}.`];
    case "failed":
      return ["warning", "alert", "The job failed later", `It reached step ${step}.`];
    default:
      return ["good", "play", "The job is running again", `It is at step ${step}${loss}.`];
  }
}

/** What has become of a job that is not waiting at the incident on show. */
export function Outcome({ session }: { session: Session }) {
  const [tone, icon, title, detail] = describe(session);
  return (
    <div class={`incident-outcome ${tone}`}>
      <h3 aria-live="polite">
        <Icon name={icon} />
        {title}
      </h3>
      <p>{detail}</p>
      {session.output && endsAtIncident(session) && (
        <p>
          <a href={hrefOf({ view: "log" })}>Its log</a> says what was saved, if anything, and how to resume.
        </p>
      )}
    </div>
  );
}
