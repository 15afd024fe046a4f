import type { ComponentChildren } from "preact";
import type { Incident, Session, Warning } from "../../api/types";
import { Icon } from "../../components/Icon";
import { formatCount, formatPlace } from "../../lib/format";
import { sourceHref, tensorHref } from "./links";
import { findMentions } from "./mentions";
import { hasOpenIncident } from "./presence";
import { inWords, PHASES, titleOf } from "./titles";

interface SentenceProps {
  text: string;
  tensors: readonly string[];
  stop: number | undefined;
}

/** The tensors that it names are links, if a stop has them. */
function Sentence({ text, tensors, stop }: SentenceProps) {
  return (
    <>
      {findMentions(text, tensors).map(({ text, tensor, at }) => {
        if (tensor === undefined) return text;
        return stop === undefined ? (
          <code>{text}</code>
        ) : (
          <a href={tensorHref(stop, tensor, at)}>
            <code>{text}</code>
          </a>
        );
      })}
    </>
  );
}

interface IncidentProps {
  session: Session;
  incident: Incident;
  stop: number | undefined;
  children: ComponentChildren;
}

export function IncidentHeadline({ session, incident, stop, children }: IncidentProps) {
  const { explanation, file, line } = incident;
  const leads = explanation?.leads ?? [];
  const tensors = [...incident.chain.slice(0, 1), ...(explanation?.inputs ?? []), ...leads].map(({ tensor }) => tensor);
  const remarks = leads.flatMap(({ tensor, index, remark }) =>
    remark ? [`${tensor}${index.length > 0 ? `[${index.join(", ")}]` : ""} ${remark}.`] : [],
  );
  const story = [explanation?.cause ?? incident.summary, explanation?.last_op, ...remarks].filter(Boolean).join(" ");
  const isOpen = hasOpenIncident(session) && incident.step === session.incident?.step;
  return (
    <div class={`incident-headline ${isOpen ? "danger" : "past"}`}>
      <div class="incident-title">
        <h2>
          <Icon name="alert" />
          {titleOf(incident)} at step {formatCount(incident.step)}
        </h2>
        <WeightsBadge incident={incident} />
        <span class="spacer" />
        {children}
      </div>
      {incident.tensor !== null && (
        <p class="dim">
          {file !== null && (
            <>
              <a href={sourceHref(stop, file, line)} title={file}>
                {formatPlace(file, line)}
              </a>
              {", "}
            </>
          )}
          {file === null ? inWords(PHASES[incident.phase]) : PHASES[incident.phase]}
          {session.ranks > 1 && `, on rank ${incident.rank} of ${formatCount(session.ranks)}`}
        </p>
      )}
      <p class="incident-sentence" role="alert">
        <Sentence text={story} tensors={tensors} stop={stop} />
      </p>
      {explanation?.fix && (
        <p class="incident-fix">
          <strong>The usual fix</strong> {explanation.fix}
        </p>
      )}
    </div>
  );
}

interface RuleProps {
  step: number;
  finding: string;
  warning: Warning | null;
  stop: number | undefined;
}

export function RuleHeadline({ step, finding, warning, stop }: RuleProps) {
  return (
    <div class="incident-headline warning">
      <div class="incident-title">
        <h2>
          <Icon name="alert" />
          {warning ? inWords(warning.rule) : "A rule fired"} at step {formatCount(warning?.step ?? step)}
        </h2>
        <span class="badge good">
          <Icon name="check" />
          all finite
        </span>
      </div>
      <p class="dim">The policy of {warning ? <code>{warning.rule}</code> : "the rule"} paused the job.</p>
      <p class="incident-sentence" role="alert">
        <Sentence text={finding} tensors={warning?.subject ? [warning.subject] : []} stop={stop} />
      </p>
    </div>
  );
}

/** Weights that have diverged are finite, but no good to go on with. */
function WeightsBadge({ incident: { weights_intact, explanation } }: { incident: Incident }) {
  const harm = !weights_intact ? "already damaged" : explanation?.kind === "divergence" ? "finite, but diverged" : null;
  return (
    <span class={harm ? "badge warning" : "badge good"}>
      <Icon name={harm ? "alert" : "check"} />
      weights {harm ?? "intact"}
    </span>
  );
}
