import type { JsonNumber, Session } from "../../../api/types";
import { command } from "../../../lib/quote";
import { EditError } from "../CommandForm";
import { useEdit } from "../use-edit";
import { CodeField } from "./CodeField";
import { Editor, useListing } from "./Editor";
import { scaled, settingText } from "./numbers";
import { useDraft } from "./use-draft";

const FACTORS = [0.1, 0.5, 2];

export function Hyperparameters({ session }: { session: Session }) {
  const listing = useListing<"set">(session, "set");
  return (
    <Editor title="Hyperparameters" hint="Each change is journalled." listing={listing}>
      {({ hyperparameters = {} }) =>
        Object.keys(hyperparameters).length === 0 ? (
          <p class="editor-empty">This job has none that can be changed.</p>
        ) : (
          Object.entries(hyperparameters).map(([name, value]) => (
            <Hyperparameter key={name} id={session.id} name={name} value={value} />
          ))
        )
      }
    </Editor>
  );
}

function Hyperparameter({ id, name, value }: { id: string; name: string; value: JsonNumber }) {
  const edit = useEdit(id);
  // The command `clip` sets this one, and alone can turn it off.
  const isClip = name === "clip_norm";
  const current = isClip && !(Number(value) > 0 && Number.isFinite(Number(value))) ? "off" : settingText(value);
  const [text, write] = useDraft(current);
  const isEdited = text.trim() !== current && Number(text || Number.NaN) !== Number(value);
  const line = isClip ? command`clip ${text.trim()}` : command`set ${name} ${text.trim()}`;

  function submit(event: SubmitEvent): void {
    event.preventDefault();
    if (isEdited && !edit.isBusy) void edit.run(line);
  }

  return (
    <form class="editor-row" aria-label={name} onSubmit={submit}>
      <span class="editor-subject">{name}</span>
      <span class="editor-tools editor-factors">
        {Number(text) > 0 &&
          FACTORS.map((factor) => (
            <button
              key={factor}
              type="button"
              class="button quiet editor-note"
              title={`Make it ${scaled(text, factor)}, ready to set`}
              onClick={() => write(scaled(text, factor))}
            >
              ×{factor}
            </button>
          ))}
      </span>
      <CodeField
        class={isEdited ? "short edited" : "short"}
        label={name}
        value={text}
        onInput={write}
        onKeyDown={(event) => event.key === "Escape" && write(current)}
      />
      <button type="submit" class="button primary" title={`Runs: ${line}`} aria-disabled={!isEdited || edit.isBusy}>
        Set
      </button>
      <EditError error={edit.error} />
    </form>
  );
}
