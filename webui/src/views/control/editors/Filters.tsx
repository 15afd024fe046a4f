import { useState } from "preact/hooks";
import type { Instrument, Session } from "../../../api/types";
import { command } from "../../../lib/quote";
import { hasEnded, isHeld } from "../../../lib/session";
import { showConsole } from "../../../state/layout";
import { useServer } from "../../../state/server";
import { useStop } from "../../../state/use-stop";
import { describeHits } from "./Breakpoints";
import { type Definition, DefinitionForm } from "./DefinitionForm";
import { Editor, InstrumentRow, RowTool, useListing } from "./Editor";

export function Filters({ session }: { session: Session }) {
  const listing = useListing<"filter_list">(session, "filter list");
  const [edited, setEdited] = useState<Definition | null>(null);
  return (
    <Editor title="Filters" hint="Find tensors, or run until one matches." listing={listing}>
      {({ filters }) => (
        <>
          <ul>
            {filters.map((each) => (
              <FilterRow key={each.name} session={session} filter={each} onEdit={setEdited} />
            ))}
          </ul>
          <DefinitionForm
            id={session.id}
            kind="filter"
            example="np.abs(tensor).max() > 1e4"
            names={filters.map((each) => each.name ?? "")}
            edited={edited}
          />
        </>
      )}
    </Editor>
  );
}

function FilterRow({
  session,
  filter,
  onEdit,
}: {
  session: Session;
  filter: Instrument;
  onEdit(it: Definition): void;
}) {
  const server = useServer();
  const stop = useStop(session);
  const { expression } = filter;
  const name = filter.name ?? "";

  function show(line: string): void {
    showConsole();
    void server.enter(session.id, line);
  }

  const tools = (
    <>
      <RowTool
        icon="list"
        label={`List the tensors that match ${name}`}
        disabled={stop === null}
        onClick={() => show(command`lt -f ${name}` + stop?.flag)}
      />
      {!hasEnded(session) && (
        <RowTool
          icon="seek"
          label={`Run until a tensor matches ${name}`}
          disabled={session.state !== "paused" || isHeld(session)}
          onClick={() => show(command`run -f ${name}`)}
        />
      )}
      {expression !== null && (
        <RowTool icon="edit" label={`Edit the filter ${name}`} onClick={() => onEdit({ name, expression })} />
      )}
    </>
  );
  return (
    <InstrumentRow
      id={session.id}
      name={`the filter ${name}`}
      note={filter.id === null ? "built in" : filter.runs === 0 ? "" : describeHits(filter)}
      failure={filter.failure}
      removal={filter.id === null ? null : command`filter remove ${name}`}
      tools={tools}
    >
      {name} <span class="dim">{expression}</span>
    </InstrumentRow>
  );
}
