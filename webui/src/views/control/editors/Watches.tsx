import { useState } from "preact/hooks";
import type { Session } from "../../../api/types";
import { CommandLink } from "../../../components/CommandLink";
import { plural } from "../../../lib/format";
import { command } from "../../../lib/quote";
import { hasEnded } from "../../../lib/session";
import { hrefOf } from "../../../state/route";
import { NameField } from "./CodeField";
import { AddForm, Editor, InstrumentRow, useListing } from "./Editor";

export function Watches({ session }: { session: Session }) {
  const { id } = session;
  const listing = useListing<"watch_list">(session, "watch list");
  const [tensor, setTensor] = useState("");
  return (
    <Editor title="Watches" hint="Chart a tensor's summary at every step." listing={listing}>
      {({ watches }) => (
        <>
          <ul>
            {watches.map(({ id: number, name, runs, failure }) => (
              <InstrumentRow
                key={number}
                id={id}
                name={`the watch on ${name}`}
                note={plural(runs, "run")}
                failure={failure}
                removal={`watch remove ${number}`}
                tools={
                  <CommandLink id={id} line={command`watch show ${name ?? ""}`} class="button quiet">
                    Show
                  </CommandLink>
                }
              >
                <a href={hrefOf({ view: "tensors", params: { tensor: name } })}>{name}</a>
              </InstrumentRow>
            ))}
          </ul>
          {!hasEnded(session) && (
            <AddForm id={id} line={command`watch ${tensor.trim()}`} onAdded={() => setTensor("")}>
              <NameField
                session={id}
                command="watch"
                subcommands={["list", "remove", "show"]}
                label="Tensor to watch"
                placeholder="The tensor's name"
                value={tensor}
                onInput={setTensor}
              />
            </AddForm>
          )}
          {hasEnded(session) && watches.length === 0 && <p class="editor-empty">It had none.</p>}
        </>
      )}
    </Editor>
  );
}
