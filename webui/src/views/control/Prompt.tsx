import { useEffect, useRef, useState } from "preact/hooks";
import { applyCompletion, byteLength, type Completion } from "../../lib/completion";
import { CommandHistory } from "../../lib/history";
import "./Prompt.css";

interface Props {
  /** Resolves to whether the line leaves the console. */
  onSubmit(line: string): Promise<boolean>;
  complete(line: string, cursorByte: number): Promise<Completion>;
}

export function Prompt({ onSubmit, complete }: Props) {
  const [offered, setOffered] = useState<Completion | null>(null);
  const [history] = useState(() => new CommandHistory());
  const input = useRef<HTMLInputElement>(null);

  // On a touch screen, focus would raise a keyboard over the page.
  useEffect(() => {
    if (matchMedia("(pointer: fine)").matches) input.current?.focus({ preventScroll: true });
  }, []);

  // As in a terminal, typing goes to the prompt, even after a click on a link.
  useEffect(() => {
    function catchTyping(event: KeyboardEvent): void {
      const isTyping = /^\w$/.test(event.key) && !event.ctrlKey && !event.metaKey && !event.altKey;
      if (isTyping && !document.activeElement?.closest("input:not([type=checkbox]), dialog")) input.current?.focus();
    }
    addEventListener("keydown", catchTyping);
    return () => removeEventListener("keydown", catchTyping);
  }, []);

  async function submit(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    const line = input.current?.value.trim();
    if (!input.current || !line) return;
    input.current.value = "";
    setOffered(null);
    history.add(line);
    if (await onSubmit(line)) input.current?.blur();
  }

  async function completeWord(field: HTMLInputElement): Promise<void> {
    const line = field.value;
    const typed = line.slice(0, field.selectionStart ?? line.length);
    // With the server out of reach, which the page says already, there is nothing to offer.
    const completion = await complete(line, byteLength(typed)).catch(() => null);
    if (completion === null || field.value !== line) return;
    field.setRangeText(applyCompletion(typed, completion), 0, typed.length, "end");
    setOffered(completion.candidates.length > 1 ? completion : null);
  }

  /** On an empty line Tab moves the focus as usual, and Shift+Tab always does. */
  function handleKey(event: KeyboardEvent): void {
    const field = input.current;
    if (!field || event.isComposing) return;
    if (event.key === "Tab" && !event.shiftKey && field.value !== "") {
      event.preventDefault();
      void completeWord(field);
    } else if (event.key === "ArrowUp" || event.key === "ArrowDown") {
      event.preventDefault();
      field.value = history.move(event.key === "ArrowUp" ? -1 : 1, field.value);
      setOffered(null);
    } else if (event.key === "Escape") {
      setOffered(null);
    }
  }

  return (
    <>
      {offered !== null && (
        <ul class="candidates" aria-label="Completions" aria-live="polite">
          {offered.candidates.map((candidate) => (
            <li key={candidate}>{candidate}</li>
          ))}
          {offered.more && <li>and more</li>}
        </ul>
      )}
      <form class="prompt" onSubmit={submit}>
        <input
          ref={input}
          aria-label="Command"
          placeholder="Type a command, or help. Tab completes"
          autocomplete="off"
          autocapitalize="off"
          spellcheck={false}
          onKeyDown={handleKey}
          onInput={() => setOffered(null)}
        />
      </form>
    </>
  );
}
