import type { ComponentChildren } from "preact";
import type { Session, Stop } from "../../api/types";
import { StateBadge } from "../../components/StateBadge";
import { formatCount, formatCountdown, formatFloat } from "../../lib/format";
import { hasEnded } from "../../lib/session";
import { hrefOf } from "../../state/route";
import { useNow } from "../../state/use-now";
import { describeBreakpoint } from "./editors/breakpoint";
import type { Stepper } from "./moves";
import { Toolbar } from "./Toolbar";
import { useStepper } from "./use-stepper";
import "./SessionHeader.css";

export function SessionHeader({ session }: { session: Session }) {
  const { stop } = session;
  const stepper = useStepper(session);
  return (
    <header class="session-header">
      <div class="session-title">
        <h1 title={session.name}>{session.name}</h1>
        <span class="actions" role="status">
          <StateBadge session={session} />
        </span>
        <Facts session={session} />
      </div>
      {!hasEnded(session) && (
        <div class="session-controls">
          <Toolbar session={session} stepper={stepper} />
          {stepper ? <StepperPosition stepper={stepper} /> : stop !== null && <StopDescription stop={stop} />}
        </div>
      )}
      {stop?.finding && <p class="stop-finding">{stop.finding}</p>}
    </header>
  );
}

function Facts({ session }: { session: Session }) {
  const { stop, loss } = session;
  return (
    <dl class="facts">
      {session.mode && session.mode !== "train" && <Fact name="mode">{session.mode}</Fact>}
      <Fact name="step">{formatCount(session.step)}</Fact>
      {loss !== null && (
        <Fact name="loss" look={Number.isFinite(Number(loss)) ? undefined : "fact-bad"}>
          {formatFloat(loss)}
        </Fact>
      )}
      {Object.entries(session.evaluation?.metrics ?? {}).map(([name, value]) => (
        <Fact key={name} name={`eval ${name}`} look="fact-minor">
          {formatFloat(value)}
        </Fact>
      ))}
      {stop !== null && stop.deadline !== null && (
        <Fact name="pause ends in">
          <Countdown deadline={stop.deadline} />
        </Fact>
      )}
      {stop?.outlook && stop.deadline !== null && (stop.incident || stop.finding) && (
        <Fact name="then the job">{stop.outlook}</Fact>
      )}
      {session.ranks > 1 && <Fact name="ranks">{formatCount(session.ranks)}</Fact>}
      {session.host && (
        <Fact name="on" look="fact-minor">
          {session.host}
        </Fact>
      )}
    </dl>
  );
}

function Fact({ name, look, children }: { name: string; look?: string; children: ComponentChildren }) {
  return (
    <div class={look}>
      <dt>{name}</dt> <dd>{children}</dd>
    </div>
  );
}

function Countdown({ deadline }: { deadline: number }) {
  return <>{formatCountdown(deadline - useNow(1))}</>;
}

function StopDescription({ stop }: { stop: Stop }) {
  const hits = stop.breakpoints?.map(describeBreakpoint).join(", ");
  return (
    <p class="stop-description" title={stop.description}>
      {hits && <span class="stop-breakpoint">Breakpoint {hits}. </span>}
      <span class="dim">{stop.computed ? "Computed" : "Before"}</span> <code>{stop.description}</code>
    </p>
  );
}

function StepperPosition({ stepper: { position, count, next } }: { stepper: Stepper }) {
  return (
    <p class="stop-description" title={next ?? undefined}>
      <progress value={position} max={count} aria-label="Nodes computed" />
      <span class="dim">
        {formatCount(position)} of {formatCount(count)} nodes computed{next !== null && ". Next:"}
      </span>{" "}
      {next !== null && (
        <a href={hrefOf({ view: "graph", params: { node: next, stop: null } })}>
          <code>{next}</code>
        </a>
      )}
    </p>
  );
}
