import type { Session } from "../../api/types";
import { Icon } from "../../components/Icon";
import { navigate } from "../../state/route";
import { useServer } from "../../state/server";
import { Swatch } from "./LinePlot";
import { COLOURS } from "./settings";

const MOST_OFFERED = 200;
const SHOWN_ID = 6;

const labelOf = ({ name, id }: Session) => `${name} · ${id.slice(0, SHOWN_ID)}`;

function show(overlaid: readonly { id: string }[]): void {
  navigate({ params: { with: overlaid.map(({ id }) => id).join() || null } });
}

/** Offers the newest sessions, those of the same name first. */
export function OverlayPicker({ session, overlaid }: { session: Session; overlaid: readonly Session[] }) {
  const taken = new Set([session, ...overlaid].map(({ id }) => id));
  const isKin = ({ name }: Session) => Number(name === session.name);
  const offered = (useServer().store.sessions.value ?? [])
    .filter(({ id }) => !taken.has(id))
    .sort((a, b) => isKin(b) - isKin(a) || b.created - a.created)
    .slice(0, MOST_OFFERED);
  if (offered.length === 0 || taken.size >= COLOURS.length) return null;
  return (
    <select
      class="field overlay-picker"
      aria-label="Compare with"
      value=""
      onChange={({ currentTarget }) => show([...overlaid, { id: currentTarget.value }])}
    >
      <option value="">Compare with…</option>
      {offered.map((other) => (
        <option key={other.id} value={other.id}>
          {labelOf(other)}
        </option>
      ))}
    </select>
  );
}

export function OverlayLegend({ session, overlaid }: { session: Session; overlaid: readonly Session[] }) {
  if (overlaid.length === 0) return null;
  return (
    <ul class="view-bar overlay-legend" aria-label="Sessions in the charts">
      {[session, ...overlaid].map((each, place) => (
        <li key={each.id}>
          <Swatch colour={COLOURS[place] ?? "--text"} />
          <span>{labelOf(each)}</span>
          {place > 0 && (
            <button
              type="button"
              class="button quiet"
              aria-label={`Remove ${labelOf(each)}`}
              onClick={() => show(overlaid.filter((other) => other !== each))}
            >
              <Icon name="cross" />
            </button>
          )}
        </li>
      ))}
    </ul>
  );
}
