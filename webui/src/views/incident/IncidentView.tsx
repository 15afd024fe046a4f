import type { ComponentChildren } from "preact";
import type { Incident, Session } from "../../api/types";
import { Empty, Failure, Loading } from "../../components/States";
import { formatCount } from "../../lib/format";
import { isHeld } from "../../lib/session";
import { navigate, useParam } from "../../state/route";
import { useServer } from "../../state/server";
import { useQuery } from "../../state/use-query";
import { useKeptStops } from "../../state/use-stop";
import { Actions } from "./Actions";
import { Chain } from "./Chain";
import { Excerpt } from "./Excerpt";
import { IncidentHeadline, RuleHeadline } from "./Headline";
import { LeadUp } from "./LeadUp";
import { Sample } from "./Sample";
import "./IncidentView.css";

export function IncidentView({ session }: { session: Session }) {
  const server = useServer();
  const stops = useKeptStops().filter(({ incident }) => incident);
  const named = Number(useParam("incident")) || undefined;
  const earlier = useQuery(named ? `${session.id} ${named}` : null, () =>
    server.look<"why">(session.id, `why --stop ${named}`),
  );
  const picker = (named !== undefined || stops.length > 1) && (
    <select
      class="field"
      aria-label="Which incident"
      value={named ?? ""}
      onChange={(event) => navigate({ params: { incident: event.currentTarget.value || null } })}
    >
      <option value="">Latest</option>
      {[...stops].reverse().map(({ id, run }) => (
        <option key={id} value={id}>
          Step {formatCount(run?.step ?? 0)} (stop {id})
        </option>
      ))}
    </select>
  );

  if (named !== undefined) {
    if (earlier.status === "loading") return <Loading what="the incident" />;
    if (earlier.status === "error") {
      const showLatest = () => navigate({ params: { incident: null } });
      return <Failure title="That incident is not kept" error={earlier.error} retry={showLatest} />;
    }
    return <Report session={session} incident={earlier.data} stop={named} picker={picker} />;
  }
  if (session.stop?.finding && !isHeld(session)) return <RuleReport session={session} />;
  const { incident } = session;
  if (incident === null) {
    return (
      <Empty title="No incident" icon="check">
        If a step would make the loss or a weight NaN or Inf, the job is held before it, and the cause is shown here.
      </Empty>
    );
  }
  const kept = stops.filter(({ run }) => run?.step === incident.step).at(-1);
  const stop = isHeld(session) ? session.stop?.id : kept?.id;
  return <Report session={session} incident={incident} stop={stop} picker={picker} />;
}

interface ReportProps {
  session: Session;
  incident: Incident;
  /** The stop that has its tensors. A policy may have dealt with the step without one. */
  stop: number | undefined;
  picker: ComponentChildren;
}

function Report({ session, incident, stop, picker }: ReportProps) {
  const identity = `${session.id} ${incident.step} ${incident.summary}`;
  // After divergence, the rows that overflowed first are no more at fault than the others.
  const hasDiverged = incident.explanation?.kind === "divergence";
  const sample = <Sample key="sample" id={session.id} incident={hasDiverged ? null : incident} stop={stop} />;
  const leadUp = (
    <LeadUp key="lead-up" session={session} step={incident.step} trends={incident.explanation?.trends ?? []} />
  );
  return (
    <section class="incident" aria-label="Incident">
      <div class="incident-page">
        <IncidentHeadline session={session} incident={incident} stop={stop}>
          {picker}
        </IncidentHeadline>
        <Actions key={session.id} session={session} incident={incident} warning={null} stop={stop} />
        <div key={identity} class="incident-evidence">
          <div class="incident-column">
            <Excerpt id={session.id} incident={incident} stop={stop} />
            <Chain incident={incident} stop={stop} />
          </div>
          <div class="incident-column">{hasDiverged ? [leadUp, sample] : [sample, leadUp]}</div>
        </div>
      </div>
    </section>
  );
}

/** A rule's policy has paused the job: every value is finite, so there is no chain. */
function RuleReport({ session }: { session: Session }) {
  const { stop, warnings = [] } = session;
  const finding = stop?.finding ?? "";
  const warning = warnings.find(({ summary }) => summary === finding) ?? warnings.at(-1) ?? null;
  const step = stop?.run.step ?? session.step;
  return (
    <section class="incident" aria-label="Incident">
      <div class="incident-page">
        <RuleHeadline step={step} finding={finding} warning={warning} stop={stop?.id} />
        <Actions key={session.id} session={session} incident={null} warning={warning} stop={stop?.id} />
        <div class="incident-evidence">
          <div class="incident-column">
            <LeadUp session={session} step={step} trends={[]} />
          </div>
          <div class="incident-column">
            {stop?.computed && <Sample key={stop.id} id={session.id} incident={null} stop={stop.id} />}
          </div>
        </div>
      </div>
    </section>
  );
}
