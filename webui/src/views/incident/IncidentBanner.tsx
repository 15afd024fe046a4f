import { useState } from "preact/hooks";
import type { Incident, Session } from "../../api/types";
import { CommandButton } from "../../components/CommandButton";
import { CommandLink } from "../../components/CommandLink";
import { NonFiniteFlags } from "../../components/Health";
import { Icon } from "../../components/Icon";
import { StopButton } from "../../components/StopButton";
import { formatCount, formatList, formatPlace } from "../../lib/format";
import { isHeld, wasEndedByIncident } from "../../lib/session";
import { printCommand } from "../../lib/tensors";
import "../../components/Notice.css";
import "./IncidentBanner.css";

const LISTED_ROWS = 12;
const CHAIN = { unfolded: 10, head: 3, tail: 2 };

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
            {incident.step > 0 && (
              <CommandButton session={session} line="rewind 100" icon="back">
                {incident.step > 100 ? "Rewind 100 steps" : "Rewind to the start"}
              </CommandButton>
            )}
            <StopButton session={session} />
          </div>
        )}
      </div>
      <p role="alert">
        {incident.summary}{" "}
        <CommandLink id={session.id} line="why">
          Explain
        </CommandLink>
      </p>
      <Evidence id={session.id} incident={incident} />
    </section>
  );
}

function TensorLink({ id, tensor }: { id: string; tensor: string }) {
  return (
    <CommandLink id={id} line={printCommand(tensor)}>
      <code>{tensor}</code>
    </CommandLink>
  );
}

/** In a deep model it runs through every later layer, so its middle is folded and both ends stay in sight. */
function Chain({ id, links }: { id: string; links: Incident["chain"] }) {
  const [isOpen, setOpen] = useState(false);
  const items = links.map((link) => (
    <li key={link.tensor}>
      <span class="chain-link">
        <TensorLink id={id} tensor={link.tensor} />
        <NonFiniteFlags summary={link.summary} />
      </span>
    </li>
  ));
  if (!isOpen && links.length > CHAIN.unfolded) {
    const folded = links.length - CHAIN.head - CHAIN.tail;
    const opener = (
      <li key="">
        <button type="button" class="link" onClick={() => setOpen(true)}>
          {formatCount(folded)} more
        </button>
      </li>
    );
    items.splice(CHAIN.head, folded, opener);
  }
  return <ol class="chain">{items}</ol>;
}

function Evidence({ id, incident }: { id: string; incident: Incident }) {
  if (incident.tensor === null) return null;
  return (
    <dl class="evidence">
      <dt>Origin</dt>
      <dd>
        <TensorLink id={id} tensor={incident.tensor} />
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
        <Chain key={`${incident.step} ${incident.tensor}`} id={id} links={incident.chain} />
      </dd>
    </dl>
  );
}
