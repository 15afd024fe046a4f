import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Session, Stop } from "../../api/types";
import { CommandButton } from "../../components/CommandButton";
import { StateBadge } from "../../components/StateBadge";
import { StopButton } from "../../components/StopButton";
import { formatCount, formatCountdown, formatFloat } from "../../lib/format";
import { hasEnded, isHeld } from "../../lib/session";
import { StepperBar, useStepper } from "./StepperBar";
import "./SessionHeader.css";

export function SessionHeader({ session }: { session: Session }) {
  const { stop } = session;
  const stepper = useStepper(session);
  return (
    <header class="session-header">
      <div class="session-title">
        <h1>{session.name}</h1>
        <span class="actions" role="status">
          <StateBadge session={session} />
        </span>
        <dl class="facts">
          {session.mode && session.mode !== "train" && <Fact name="mode">{session.mode}</Fact>}
          <Fact name="step">{formatCount(session.step)}</Fact>
          {session.loss !== null && <Fact name="loss">{formatFloat(session.loss)}</Fact>}
          {Object.entries(session.evaluation?.metrics ?? {}).map(([name, value]) => (
            <Fact key={name} name={`eval ${name}`}>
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
          {session.host && <Fact name="on">{session.host}</Fact>}
        </dl>
      </div>
      <div class="session-controls">
        {stepper && !hasEnded(session) ? (
          <StepperBar session={session} stepper={stepper} />
        ) : (
          <>
            {!hasEnded(session) && <Toolbar session={session} />}
            {stop !== null && <StopDescription stop={stop} />}
          </>
        )}
      </div>
    </header>
  );
}

function Fact({ name, children }: { name: string; children: ComponentChildren }) {
  return (
    <div>
      <dt>{name}</dt> <dd>{children}</dd>
    </div>
  );
}

function Countdown({ deadline }: { deadline: number }) {
  const [, setTicks] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTicks((ticks) => ticks + 1), 1000);
    return () => clearInterval(timer);
  }, []);
  return <>{formatCountdown(deadline - Date.now() / 1000)}</>;
}

function StopDescription({ stop }: { stop: Stop }) {
  return (
    <p class="stop-description">
      <span class="dim">{stop.computed ? "Computed" : "Before"}</span> <code>{stop.description}</code>
      {stop.finding && <span class="stop-finding">{stop.finding}</span>}
    </p>
  );
}

function Toolbar({ session }: { session: Session }) {
  const canResume = session.state === "paused" && !isHeld(session);
  return (
    <div class={isHeld(session) ? "actions toolbar-held" : "actions"}>
      <CommandButton session={session} line="run" icon="run" enabled={canResume} primary>
        Run
      </CommandButton>
      <CommandButton session={session} line="run -f has_inf_or_nan" icon="seek" enabled={canResume}>
        Run until NaN
      </CommandButton>
      <CommandButton session={session} line="continue" icon="play" enabled={canResume}>
        Continue
      </CommandButton>
      <CommandButton session={session} line="pause" icon="pause" enabled={session.state === "running"}>
        Pause
      </CommandButton>
      {!isHeld(session) && <StopButton session={session} />}
    </div>
  );
}
