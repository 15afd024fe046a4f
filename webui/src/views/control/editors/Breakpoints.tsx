import { useState } from "preact/hooks";
import type { Instrument, Session } from "../../../api/types";
import { formatCount, plural } from "../../../lib/format";
import { command } from "../../../lib/quote";
import { hasEnded } from "../../../lib/session";
import { hrefOf } from "../../../state/route";
import { describeBreakpoint } from "./breakpoint";
import { CodeField, NameField } from "./CodeField";
import { AddForm, Editor, InstrumentRow, useListing } from "./Editor";

export function describeHits({ runs, hits }: Instrument): string {
  return runs === 0 ? "not tried yet" : `hit in ${formatCount(hits)} of ${plural(runs, "run")}`;
}

export function Breakpoints({ session }: { session: Session }) {
  const listing = useListing<"break_list">(session, "break list");
  return (
    <Editor title="Breakpoints" hint="Hold a run before it changes any weight." listing={listing}>
      {({ breakpoints }) => (
        <>
          <ul>
            {breakpoints.map((each) => (
              <InstrumentRow
                key={each.id}
                id={session.id}
                name={`the breakpoint ${describeBreakpoint(each)}`}
                note={describeHits(each)}
                failure={each.failure}
                removal={`break remove ${each.id}`}
              >
                {each.kind === "node" && each.name !== null ? (
                  <>
                    on <a href={hrefOf({ view: "graph", params: { node: each.name } })}>{each.name}</a>
                  </>
                ) : (
                  describeBreakpoint(each)
                )}
              </InstrumentRow>
            ))}
          </ul>
          {!hasEnded(session) && <NewBreakpoint session={session} />}
          {hasEnded(session) && breakpoints.length === 0 && <p class="editor-empty">It had none.</p>}
        </>
      )}
    </Editor>
  );
}

function NewBreakpoint({ session: { id, step } }: { session: Session }) {
  const [kind, setKind] = useState("if");
  const [value, setValue] = useState("");
  const field = { value, onInput: setValue };
  const line = kind === "node" ? command`break ${value.trim()}` : command`break ${kind} ${value.trim()}`;
  return (
    <AddForm id={id} line={line} onAdded={() => setValue("")}>
      <select
        class="field"
        aria-label="Kind of breakpoint"
        value={kind}
        onChange={(event) => setKind(event.currentTarget.value)}
      >
        <option value="if">If</option>
        <option value="step">At step</option>
        <option value="node">On node</option>
      </select>
      {kind === "if" && <CodeField label="Condition" placeholder="e.g. loss > 10" {...field} />}
      {kind === "step" && (
        <CodeField label="Step" type="number" min={0} placeholder={`e.g. ${step + 100}`} {...field} />
      )}
      {kind === "node" && (
        <NameField
          session={id}
          command="break"
          subcommands={["if", "step", "list", "remove"]}
          label="Node"
          placeholder="The node's name"
          {...field}
        />
      )}
    </AddForm>
  );
}
