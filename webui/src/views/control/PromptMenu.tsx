import { useLayoutEffect } from "preact/hooks";
import { Marked } from "../../components/Marked";
import type { CommandHelp } from "../../lib/completion";
import { finderOf } from "../../lib/find";
import "./PromptMenu.css";

export interface Menu {
  kind: "Completions" | "History";
  items: readonly string[];
  /** -1 for none. */
  selected: number;
  /** What stands on the line on each side of an item. */
  before: string;
  after: string;
  more: boolean;
}

interface Props {
  id: string;
  menu: Menu;
  query: string;
  commands: readonly CommandHelp[];
  anchor: HTMLElement;
  onChoose(index: number): void;
}

/** Floats above the prompt, which keeps the focus and handles the keys. */
export function PromptMenu({ id, menu, query, commands, anchor, onChoose }: Props) {
  const { kind, items, selected, before } = menu;
  const { left, top, width } = anchor.getBoundingClientRect();
  const isHistory = kind === "History";
  const finder = isHistory ? finderOf(query) : null;
  const summaryOf = (item: string) => {
    const name = (before + item).trim();
    return commands.find((each) => each.name === name || each.aliases.includes(name))?.summary;
  };

  useLayoutEffect(() => {
    document.getElementById(`${id}-${menu.selected}`)?.scrollIntoView({ block: "nearest" });
  }, [id, menu]);

  return (
    <div
      class="prompt-menu"
      style={{ left, bottom: document.documentElement.clientHeight - top, maxWidth: width }}
      onPointerDown={(event) => event.preventDefault()}
    >
      {items.length > 0 && (
        <div id={id} class={isHistory ? "prompt-history" : undefined} role="listbox" aria-label={kind} tabIndex={0}>
          {items.map((item, index) => (
            // biome-ignore lint/a11y/useKeyWithClickEvents: the prompt has the keys
            <div
              key={item}
              id={`${id}-${index}`}
              role="option"
              tabIndex={-1}
              aria-selected={index === selected}
              onClick={() => onChoose(index)}
            >
              <span>
                <Marked text={item} finder={finder} />
              </span>
              {!isHistory && <span class="prompt-summary">{summaryOf(item)}</span>}
            </div>
          ))}
        </div>
      )}
      <p aria-live="polite">{footnoteOf(menu)}</p>
    </div>
  );
}

function footnoteOf({ kind, items, more }: Menu): string {
  if (items.length === 0) return kind === "History" ? "No earlier line matches" : "Nothing fits here";
  return more ? "There are more. Type on, to narrow them" : "↑ ↓ to choose, Enter to take, Esc to close";
}
