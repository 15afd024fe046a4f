import { useLayoutEffect, useRef } from "preact/hooks";
import { useServer } from "../state/server";
import type { Entry } from "../state/transcript";
import { CommandLink } from "./CommandLink";
import { Panel } from "./Panel";
import { Prompt } from "./Prompt";
import { RichOutput } from "./RichOutput";
import "./Console.css";

const FIRST_COMMANDS = {
  run: "compute one run and list its tensors",
  "run -f has_inf_or_nan": "go on until a tensor is not finite",
  run_info: "see what the run fetches and is fed",
  help: "list every command",
};

export function Console({ id }: { id: string }) {
  const server = useServer();
  const transcript = server.transcript(id);
  const entries = transcript.entries.value;

  const clearButton = (
    <button type="button" class="button quiet" disabled={entries.length === 0} onClick={() => transcript.clear()}>
      Clear
    </button>
  );
  return (
    <Panel title="Console" class="console" tools={clearButton}>
      <div class="console-log" role="log">
        {entries.length === 0 && <FirstCommands id={id} />}
        {entries.map((entry) => (
          <EntryView key={entry.id} id={id} entry={entry} />
        ))}
      </div>
      <Prompt onSubmit={(line) => server.run(id, line)} />
    </Panel>
  );
}

function FirstCommands({ id }: { id: string }) {
  return (
    <div class="first-commands">
      {Object.entries(FIRST_COMMANDS).map(([line, purpose]) => (
        <p key={line}>
          <CommandLink id={id} line={line}>
            {line}
          </CommandLink>
          <span class="dim">{purpose}</span>
        </p>
      ))}
    </div>
  );
}

function EntryView({ id, entry: { line, outcome } }: { id: string; entry: Entry }) {
  const element = useRef<HTMLElement>(null);
  const waiting = outcome === null;

  // An answer is read from its first line, however long it is.
  // biome-ignore lint/correctness/useExhaustiveDependencies: the entry grows when it stops waiting
  useLayoutEffect(() => {
    const log = element.current?.parentElement;
    log?.scrollTo({ top: element.current?.offsetTop, left: 0 });
  }, [waiting]);

  return (
    <article ref={element} class="console-entry" aria-label={line} aria-busy={waiting}>
      <p class="console-line">{line}</p>
      {outcome === null && <p class="console-waiting">Waiting…</p>}
      {outcome !== null && "error" in outcome && <p class="rich-error">{outcome.error}</p>}
      {outcome !== null && "rich" in outcome && <RichOutput id={id} lines={outcome.rich} />}
    </article>
  );
}
