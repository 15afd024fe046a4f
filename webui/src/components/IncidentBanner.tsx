import type { Incident, Session } from "../api/types";
import { formatCount, formatList, formatPlace } from "../lib/format";
import { isHeld, wasEndedByIncident } from "../lib/session";
import { printCommand } from "../lib/tensors";
import { CommandButton } from "./CommandButton";
import { CommandLink } from "./CommandLink";
import { NonFiniteFlags } from "./Health";
import { Icon } from "./Icon";
import { StopButton } from "./StopButton";
import "./Notice.css";
import "./IncidentBanner.css";

const LISTED_ROWS = 12;

/** The incident that holds the job, or that ended it. */
export function IncidentBanner({ session }: { session: Session }) {
  const { incident } = session;
  const held = isHeld(session);
  if (incident === null || !(held || wasEndedByIncident(session))) return null;
  return (
    <section class="notice" aria-label="Incident">
      <div class="notice-top">
        <h2>
          <Icon name="alert" />
          Incident at step {formatCount(incident.step)}
        </h2>
        <span class={incident.weights_intact ? "badge good" : "badge warning"}>
          <Icon name={incident.weights_intact ? "check" : "alert"} />
          {incident.weights_intact ? "weights intact" : "weights already damaged"}
        </span>
        {held && (
          <div class="actions">
            <CommandButton session={session} line="skip" icon="skip">
              Skip this step
            </CommandButton>
            <StopButton session={session} />
          </div>
        )}
      </div>
      <p role="alert">{incident.summary}</p>
      <Evidence id={session.id} incident={incident} />
    </section>
  );
}

function Evidence({ id, incident }: { id: string; incident: Incident }) {
  const tensorLink = (tensor: string) => (
    <CommandLink id={id} line={printCommand(tensor)}>
      <code>{tensor}</code>
    </CommandLink>
  );
  if (incident.tensor === null) return null;
  return (
    <dl class="evidence">
      <dt>Origin</dt>
      <dd>
        {tensorLink(incident.tensor)}
        {incident.file !== null && (
          <>
            <span class="dim"> at </span>
            <code title={incident.file}>{formatPlace(incident.file, incident.line)}</code>
          </>
        )}
        <span class="dim"> in the {incident.phase} phase</span>
      </dd>
      {incident.samples.length > 0 && (
        <>
          <dt>Batch rows</dt>
          <dd>{formatList(incident.samples, LISTED_ROWS)}</dd>
        </>
      )}
      <dt>Chain</dt>
      <dd>
        <ol class="chain">
          {incident.chain.map((link) => (
            <li key={link.tensor}>
              <span class="chain-link">
                {tensorLink(link.tensor)}
                <NonFiniteFlags summary={link.summary} />
              </span>
            </li>
          ))}
        </ol>
      </dd>
    </dl>
  );
}
