import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Session } from "../../api/types";
import { Dialog } from "../../components/Dialog";
import { Icon } from "../../components/Icon";
import { runsOf } from "../../lib/fuzzy";
import { type Choice, KIND_ICONS, useChoices } from "./use-choices";
import "./Palette.css";

/** As many as `session.search` takes, even if each is four bytes. */
const MOST_CHARACTERS = 256;

export function Palette({ session, onClose }: { session: Session | undefined; onClose(): void }) {
  const [text, setText] = useState("");
  const [wanted, setWanted] = useState(0);
  const [isEntered, setEntered] = useState(false);
  const list = useRef<HTMLDivElement>(null);
  const { choices, isSearching } = useChoices(session, text.trim());
  const active = Math.min(wanted, choices.length - 1);

  function choose(choice: Choice | undefined): void {
    if (!choice) return;
    onClose();
    // The dialog hands the focus back as it closes, and the choice may want it elsewhere.
    setTimeout(choice.run);
  }

  // Enter waits for the names, so that typing fast never runs an action that only happened to be on top.
  useLayoutEffect(() => {
    if (!isEntered || isSearching) return;
    setEntered(false);
    choose(choices[active]);
  });

  function handleKey(event: KeyboardEvent): void {
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing || (move === undefined && event.key !== "Enter")) return;
    event.preventDefault();
    if (move === undefined) {
      setEntered(true);
    } else if (choices.length > 0) {
      const next = (active + move + choices.length) % choices.length;
      setWanted(next);
      list.current?.children[next]?.scrollIntoView({ block: "nearest" });
    }
  }

  function retype(typed: string): void {
    setText(typed);
    setWanted(0);
    list.current?.scrollTo(0, 0);
  }

  return (
    <Dialog title="Find anything" class="palette" onClose={onClose}>
      <label class="palette-field">
        <Icon name="search" />
        <input
          role="combobox"
          aria-label="Find anything"
          aria-expanded={choices.length > 0}
          aria-controls="palette-choices"
          aria-activedescendant={active < 0 ? undefined : `palette-choice-${active}`}
          placeholder={session ? "A tensor, node, file, session, action or command" : "A session or an action"}
          maxLength={MOST_CHARACTERS}
          autocomplete="off"
          autocapitalize="off"
          spellcheck={false}
          value={text}
          onInput={(event) => retype(event.currentTarget.value)}
          onKeyDown={handleKey}
        />
      </label>
      <div
        ref={list}
        id="palette-choices"
        role="listbox"
        aria-label="Results"
        aria-busy={isSearching}
        hidden={choices.length === 0}
      >
        {choices.map((choice, index) => (
          // biome-ignore lint/a11y/useKeyWithClickEvents: the field keeps the focus and takes the keys
          <div
            key={`${choice.kind} ${choice.id}`}
            id={`palette-choice-${index}`}
            role="option"
            tabIndex={-1}
            aria-selected={index === active}
            onPointerMove={() => setWanted(index)}
            onClick={() => choose(choice)}
          >
            <Icon name={KIND_ICONS[choice.kind]} />
            <span class="palette-title" data-kind={choice.kind} title={choice.title}>
              {runsOf(choice.title, choice.places).map((run) => (run.matched ? <mark>{run.text}</mark> : run.text))}
            </span>
            <span class="palette-detail">{choice.detail}</span>
            {choice.shortcut ? <kbd>{choice.shortcut}</kbd> : <span class="palette-kind">{choice.kind}</span>}
          </div>
        ))}
      </div>
      {choices.length === 0 && (
        <p class="palette-none">{isSearching ? "Searching…" : `Nothing matches “${text.trim()}”.`}</p>
      )}
    </Dialog>
  );
}
