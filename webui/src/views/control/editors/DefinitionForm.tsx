import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { command } from "../../../lib/quote";
import { CodeField } from "./CodeField";
import { AddForm } from "./Editor";

export interface Definition {
  name: string;
  expression: string;
}

const BLANK: Definition = { name: "", expression: "" };

interface Props {
  id: string;
  kind: "filter" | "rule";
  example: string;
  names: readonly string[];
  /** Each new object is put into the fields. */
  edited: Definition | null;
}

/** Adds a named expression, or replaces the one of that name. */
export function DefinitionForm({ id, kind, example, names, edited }: Props) {
  const [draft, setDraft] = useState(BLANK);
  const frame = useRef<HTMLDivElement>(null);
  const name = draft.name.trim();

  useLayoutEffect(() => {
    if (edited === null) return;
    setDraft(edited);
    frame.current?.querySelector<HTMLElement>("input:last-of-type")?.focus();
  }, [edited]);

  return (
    <div ref={frame}>
      <AddForm
        id={id}
        line={command`${kind} add ${name} ${draft.expression.trim()}`}
        action={names.includes(name) ? "Replace" : "Add"}
        onAdded={() => setDraft(BLANK)}
      >
        <CodeField
          class="short"
          label={`Name of the ${kind}`}
          placeholder="Name"
          value={draft.name}
          onInput={(name) => setDraft((last) => ({ ...last, name }))}
        />
        <CodeField
          label={`Expression of the ${kind}`}
          placeholder={`e.g. ${example}`}
          value={draft.expression}
          onInput={(expression) => setDraft((last) => ({ ...last, expression }))}
        />
      </AddForm>
    </div>
  );
}
