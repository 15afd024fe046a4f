// biome-ignore-all lint/a11y/useSemanticElements: a list that draws only some rows cannot be a <table>
// biome-ignore-all lint/a11y/useFocusableInteractive: the row's link and button take the focus
import type { Outline, Session } from "../../api/types";
import { StateBadge } from "../../components/StateBadge";
import { formatCount, formatCountdown, formatFloat } from "../../lib/format";
import { hasEnded, isHeld } from "../../lib/session";
import { hrefOf } from "../../state/route";
import { useIsLive } from "../../state/server";
import { useNow } from "../../state/use-now";
import { formatAge, formatRate, noteOf, rateOf } from "./listing";
import { Sparkline } from "./Sparkline";

/** From this many seconds left, a pause's countdown is a warning. */
const URGENT_SECONDS = 300;

const NONE = <span class="dim">–</span>;

interface Props {
  session: Session;
  index: number;
  outline: Outline | undefined;
  now: number;
  onStop(): void;
  onDelete(): void;
}

export function SessionRow({ session, index, outline, now, onStop, onDelete }: Props) {
  const { id, name, loss, host, stop, created } = session;
  const live = useIsLive();
  const note = noteOf(session);
  const rate = rateOf(session);
  const verb = hasEnded(session) ? "Delete" : "Stop";
  return (
    <div class={`jobs-row ${isHeld(session) ? "held" : ""}`} role="row" aria-rowindex={index + 2}>
      <span role="cell" data-column="state">
        <StateBadge session={session} />
      </span>
      <span role="cell" data-column="name">
        <a href={hrefOf({ session: id })} title={`${name}\n${note.text}`}>
          <span class="jobs-name">{name}</span> <code class="dim">{id}</code>
        </a>
        <span class={`jobs-note ${note.tone}`}>{note.text}</span>
      </span>
      <span role="cell" data-column="step">
        {formatCount(session.step)}
      </span>
      <span role="cell" data-column="rate">
        {rate === null ? NONE : formatRate(rate)}
      </span>
      <span role="cell" data-column="loss">
        <Sparkline outline={outline} />
        <span class={typeof loss === "string" ? "jobs-alarm" : ""}>{loss === null ? NONE : formatFloat(loss)}</span>
      </span>
      <span role="cell" data-column="host">
        {host ?? NONE}
      </span>
      <span role="cell" data-column="ranks">
        {formatCount(session.ranks)}
      </span>
      <span role="cell" data-column="pause">
        {stop && (stop.deadline === null ? <span class="dim">no limit</span> : <TimeLeft deadline={stop.deadline} />)}
      </span>
      <span role="cell" data-column="age">
        <time title={new Date(created * 1000).toLocaleString()}>{formatAge(now - created)}</time>
      </span>
      <span role="cell" data-column="action">
        <button
          type="button"
          class="button quiet"
          aria-label={`${verb} ${name}`}
          disabled={!live}
          onClick={hasEnded(session) ? onDelete : onStop}
        >
          {verb}…
        </button>
      </span>
    </div>
  );
}

function TimeLeft({ deadline }: { deadline: number }) {
  const left = deadline - useNow(1);
  return (
    <span class={`jobs-countdown ${left < URGENT_SECONDS ? "jobs-alarm" : ""}`}>{formatCountdown(left)} left</span>
  );
}
