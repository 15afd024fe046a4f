import type { ComponentChildren } from "preact";
import { useId, useRef, useState } from "preact/hooks";
import type { Session } from "../../api/types";
import { Icon, type IconName } from "../../components/Icon";
import { applyCompletion, byteLength, commandOf, keptPart } from "../../lib/completion";
import { CommandHistory } from "../../lib/history";
import { useServer } from "../../state/server";
import { useQuery } from "../../state/use-query";
import { type Menu, PromptMenu } from "./PromptMenu";
import "./Prompt.css";

interface Props {
  session: Session;
  /** Resolves to whether the line leaves the console. */
  onSubmit(line: string): Promise<boolean>;
  /** Tools, for the right end of the bar. */
  children: ComponentChildren;
}

export function Prompt({ session, onSubmit, children }: Props) {
  const { id } = session;
  const server = useServer();
  const menuId = useId();
  const input = useRef<HTMLInputElement>(null);
  const [history] = useState(() => new CommandHistory());
  /** Follows the field, which has the last word: keys can come faster than the page is drawn. */
  const [text, setText] = useState("");
  const [menu, setMenu] = useState<Menu | null>(null);
  const [wasUsed, setUsed] = useState(false);
  const commands = useQuery(wasUsed ? "help" : null, () => server.look<"help">(id, "help")).previous?.commands ?? [];
  const suggestion = menu === null ? history.suggest(text) : "";

  function write(before: string, after = ""): void {
    if (input.current === null) return;
    input.current.value = before + after;
    input.current.setSelectionRange(before.length, before.length);
    setText(before + after);
  }

  async function submit(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    const line = input.current?.value.trim();
    if (!line) return;
    write("");
    setMenu(null);
    history.add(line);
    if (await onSubmit(line)) input.current?.blur();
  }

  async function complete(field: HTMLInputElement): Promise<void> {
    const line = field.value;
    const typed = line.slice(0, field.selectionStart ?? line.length);
    // With the server out of reach, which the page says already, there is nothing to offer.
    const found = await server.client
      .call("session.complete", { id, line, cursor: byteLength(typed) })
      .catch(() => null);
    if (found === null || field.value !== line) return;
    const after = line.slice(typed.length);
    write(applyCompletion(typed, found), after);
    const { candidates: items, start, more } = found;
    if (items.length === 1) return;
    setMenu({ kind: "Completions", items, selected: -1, before: keptPart(typed, start), after, more });
  }

  function searchHistory(query: string): void {
    setMenu({ kind: "History", items: history.search(query), selected: 0, before: "", after: "", more: false });
    input.current?.focus();
  }

  function select(open: Menu, by: 1 | -1): void {
    const count = open.items.length;
    if (count === 0) return;
    const selected = (Math.max(open.selected, by < 0 ? 0 : -1) + by + count) % count;
    setMenu({ ...open, selected });
    if (open.kind === "Completions") write(open.before + open.items[selected], open.after);
  }

  function accept({ before, after, items }: Menu, index: number): void {
    if (items[index] !== undefined) write(before + items[index], after);
    setMenu(null);
  }

  /** These two return whether they took the key. */
  function handleMenuKey(open: Menu, { key, ctrlKey, shiftKey }: KeyboardEvent): boolean {
    // The history is drawn as a terminal has it, with the newest line at the bottom.
    const onwards = open.kind === "History" ? "ArrowUp" : "ArrowDown";
    if (key === "Escape") setMenu(null);
    else if (key === "Enter" && open.selected >= 0) accept(open, open.selected);
    else if (key === "ArrowDown" || key === "ArrowUp") select(open, key === onwards ? 1 : -1);
    else if (key === "Tab") select(open, shiftKey ? -1 : 1);
    else if (key === "r" && ctrlKey && open.kind === "History") select(open, 1);
    else return false;
    return true;
  }

  function handleLineKey(field: HTMLInputElement, { key, ctrlKey, shiftKey }: KeyboardEvent): boolean {
    const { value, selectionStart, selectionEnd } = field;
    const rest = selectionStart === value.length ? history.suggest(value) : "";
    // On an empty line Tab moves the focus as usual, and Shift+Tab always does.
    if (key === "Tab" && !shiftKey && value !== "") void complete(field);
    else if (key === "ArrowUp" || key === "ArrowDown") write(history.move(key === "ArrowUp" ? -1 : 1, value));
    else if ((key === "ArrowRight" || key === "End") && rest !== "") write(value + rest);
    else if (key === "r" && ctrlKey) searchHistory(value);
    else if (key === "c" && ctrlKey && selectionStart === selectionEnd) interrupt(value);
    else if (key === "Escape") field.blur();
    else return false;
    return true;
  }

  function interrupt(typed: string): void {
    if (typed !== "") write("");
    else if (session.state === "running" && server.transcript(id).isWaiting) void onSubmit("pause");
  }

  function handleKey(event: KeyboardEvent & { currentTarget: HTMLInputElement }): void {
    if (event.isComposing) return;
    // With nothing to complete, a second Tab moves the focus on.
    if (event.key === "Tab" && menu?.items.length === 0) return;
    const isTaken = (menu !== null && handleMenuKey(menu, event)) || handleLineKey(event.currentTarget, event);
    if (isTaken) event.preventDefault();
  }

  function handleInput(value: string): void {
    setText(value);
    if (menu?.kind === "History") searchHistory(value);
    else setMenu(null);
  }

  const command = menu === null ? commandOf(text, commands) : undefined;
  return (
    <form class="prompt" onSubmit={submit}>
      {menu !== null && input.current !== null && (
        <PromptMenu
          id={menuId}
          menu={menu}
          query={text}
          commands={commands}
          anchor={input.current}
          onChoose={(index) => accept(menu, index)}
        />
      )}
      <span class="prompt-sign">{menu?.kind === "History" ? "history:" : ">"}</span>
      <div class="prompt-line">
        <input
          ref={input}
          aria-label="Command"
          aria-autocomplete="list"
          aria-controls={menu?.items.length ? menuId : undefined}
          aria-activedescendant={menu?.items[menu.selected] === undefined ? undefined : `${menuId}-${menu.selected}`}
          placeholder={
            menu === null ? "Type a command, or help. Tab completes" : "Search the lines that you have typed"
          }
          autocomplete="off"
          autocapitalize="off"
          spellcheck={false}
          onFocus={() => setUsed(true)}
          onBlur={() => setMenu(null)}
          onKeyDown={handleKey}
          onInput={(event) => handleInput(event.currentTarget.value)}
        />
        <div class="prompt-ghost" aria-hidden="true">
          <span class="prompt-typed">{text}</span>
          <span>{suggestion}</span>
          {command?.usage !== command?.name && <span class="prompt-usage">{command?.usage}</span>}
        </div>
      </div>
      <PromptTool icon="history" label="Search the history" shortcut="Ctrl+R" onClick={() => searchHistory(text)} />
      {children}
    </form>
  );
}

interface ToolProps {
  icon: IconName;
  label: string;
  shortcut?: string;
  onClick(): void;
}

export function PromptTool({ icon, label, shortcut, onClick }: ToolProps) {
  const title = shortcut ? `${label} (${shortcut} at the prompt)` : label;
  return (
    <button type="button" class="button quiet" aria-label={label} title={title} onClick={onClick}>
      <Icon name={icon} />
    </button>
  );
}
