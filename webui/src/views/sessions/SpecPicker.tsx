import type { SpecFile } from "../../api/types";
import { paramText } from "./starting";

interface Props {
  specs: readonly SpecFile[];
  chosen: SpecFile;
  /** The params that the user has changed. */
  edits: Readonly<Record<string, string>>;
  onChoose(path: string): void;
  onEdit(name: string, text: string): void;
}

/** The server's specs, beside the description and the params of the chosen one. */
export function SpecPicker({ specs, chosen, edits, onChoose, onEdit }: Props) {
  return (
    <div class="spec-picker">
      <div class="spec-choices" role="radiogroup" aria-label="Spec">
        {specs.map(({ path }) => (
          <label key={path} title={path}>
            <input type="radio" name="spec" checked={path === chosen.path} onChange={() => onChoose(path)} />
            {path.replace(/^examples\/|\.json$/g, "")}
          </label>
        ))}
      </div>
      <div class="spec-details">
        <code class="dim">{chosen.path}</code>
        {chosen.description !== null && <p>{chosen.description}</p>}
        <div class="spec-params">
          {Object.entries(chosen.params).map(([name, value]) => (
            <label key={name} class="labelled">
              {name}
              <input
                class="field"
                spellcheck={false}
                value={Object.hasOwn(edits, name) ? edits[name] : paramText(value)}
                onInput={(event) => onEdit(name, event.currentTarget.value)}
              />
            </label>
          ))}
        </div>
      </div>
    </div>
  );
}
