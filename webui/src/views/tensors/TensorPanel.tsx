import { useMemo, useState } from "preact/hooks";
import type { Session } from "../../api/types";
import { Panel, Placeholder } from "../../components/Panel";
import { formatCount } from "../../lib/format";
import { hasEnded, isHeld } from "../../lib/session";
import { type Arrangement, arrange } from "../../lib/tensors";
import { useTensors } from "../../state/use-tensors";
import { TensorTable } from "./TensorTable";

const LARGE_MODEL_TENSORS = 300;

export function TensorPanel({ session }: { session: Session }) {
  const listing = useTensors(session.id, hasEnded(session) ? "last" : session.stop?.id);
  const tensors = listing !== null && "tensors" in listing ? listing.tensors : null;
  const [search, setSearch] = useState("");
  const [sort, setSort] = useState<Arrangement["sort"]>(null);

  // An incident opens on its damage. The user's own choice lasts for one stop, and gives way to a search.
  const [choice, setChoice] = useState<{ stopId: number | undefined; nonFiniteOnly: boolean } | null>(null);
  const chosen = choice?.stopId === session.stop?.id ? choice?.nonFiniteOnly : undefined;
  const nonFiniteOnly = chosen ?? (isHeld(session) && search === "");

  const rows = useMemo(
    () => arrange(tensors ?? [], { search, nonFiniteOnly, sort }),
    [tensors, search, nonFiniteOnly, sort],
  );

  function whyEmpty(): string {
    if (session.stop === null && !hasEnded(session)) return "Tensors appear here when the job is paused.";
    if (listing === null) return "Loading…";
    if ("error" in listing) return listing.error;
    if (search !== "") return `No tensor matches “${search}”.`;
    return nonFiniteOnly ? "Every tensor is finite." : "This stop has no tensors.";
  }

  const shown = tensors?.length === rows.length ? "" : `${formatCount(rows.length)} of `;
  const where = hasEnded(session) ? " at the last stop" : "";
  const tools = (
    <>
      <label>
        <input
          type="checkbox"
          checked={nonFiniteOnly}
          onChange={(event) => setChoice({ stopId: session.stop?.id, nonFiniteOnly: event.currentTarget.checked })}
        />
        NaN or Inf
      </label>
      <input
        class="field"
        type="search"
        aria-label="Filter tensors"
        placeholder="Filter"
        value={search}
        onInput={(event) => setSearch(event.currentTarget.value)}
      />
    </>
  );

  return (
    <Panel title="Tensors" note={tensors ? shown + formatCount(tensors.length) + where : ""} tools={tools}>
      {rows.length === 0 ? (
        <Placeholder>{whyEmpty()}</Placeholder>
      ) : (
        <TensorTable
          id={session.id}
          tensors={rows}
          showsScopes={(tensors?.length ?? 0) > LARGE_MODEL_TENSORS}
          sort={sort}
          onSort={setSort}
        />
      )}
    </Panel>
  );
}
