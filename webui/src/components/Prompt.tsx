import { useEffect, useRef, useState } from "preact/hooks";
import { CommandHistory } from "../lib/history";
import "./Prompt.css";

export function Prompt({ onSubmit }: { onSubmit(line: string): void }) {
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

  function submit(event: SubmitEvent): void {
    event.preventDefault();
    const line = input.current?.value.trim();
    if (!input.current || !line) return;
    input.current.value = "";
    history.add(line);
    onSubmit(line);
  }

  function browseHistory(event: KeyboardEvent): void {
    if (!input.current || event.isComposing || (event.key !== "ArrowUp" && event.key !== "ArrowDown")) return;
    event.preventDefault();
    input.current.value = history.move(event.key === "ArrowUp" ? -1 : 1, input.current.value);
  }

  return (
    <form class="prompt" onSubmit={submit}>
      <input
        ref={input}
        aria-label="Command"
        placeholder="Type a command, or help"
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
        onKeyDown={browseHistory}
      />
    </form>
  );
}
