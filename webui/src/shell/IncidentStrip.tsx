import type { Session } from "../api/types";
import { Icon } from "../components/Icon";
import { hrefOf } from "../state/route";

/** Keeps an open incident in sight from the other tabs. */
export function IncidentStrip({ session }: { session: Session }) {
  const sentence = session.stop?.finding || session.incident?.summary;
  return (
    <a class="incident-strip" href={hrefOf({ view: "incident", params: { stop: null } })} title={sentence}>
      <Icon name="alert" />
      <span>{sentence}</span>
      <strong>See the incident</strong>
    </a>
  );
}
