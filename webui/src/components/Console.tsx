import { useLayoutEffect, useRef } from "preact/hooks";
import type { Session } from "../api/types";
import { useServer } from "../state/server";
import type { Entry } from "../state/transcript";
import { Panel } from "./Panel";
import { Prompt } from "./Prompt";
import { RichOutput } from "./RichOutput";
import { Suggestions } from "./Suggestions";
import "./Console.css";

export function Console({ session }: { session: Session }) {
  const { id } = session;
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
        {entries.length === 0 && <Suggestions session={session} />}
        {entries.map((entry) => (
          <EntryView key={entry.id} id={id} entry={entry} />
        ))}
      </div>
      <Prompt onSubmit={(line) => server.run(id, line)} />
    </Panel>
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
