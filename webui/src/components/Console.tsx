import { useLayoutEffect, useRef } from "preact/hooks";
import type { Session } from "../api/types";
import { isHeld } from "../lib/session";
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
  const log = useRef<HTMLDivElement>(null);
  const held = isHeld(session);

  // The newest answer is read from its first line, however long it is.
  // biome-ignore lint/correctness/useExhaustiveDependencies: entries and the incident's banner both change the layout
  useLayoutEffect(() => {
    const newest = log.current?.lastElementChild;
    if (newest instanceof HTMLElement) log.current?.scrollTo({ top: newest.offsetTop, left: 0 });
  }, [entries, held]);

  const clearButton = (
    <button type="button" class="button quiet" disabled={entries.length === 0} onClick={() => transcript.clear()}>
      Clear
    </button>
  );
  return (
    <Panel title="Console" class="console" tools={clearButton}>
      <div ref={log} class="console-log" role="log">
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
  return (
    <article class="console-entry" aria-label={line} aria-busy={outcome === null}>
      <p class="console-line">{line}</p>
      {outcome === null && <p class="console-waiting">Waiting…</p>}
      {outcome !== null && "error" in outcome && <p class="rich-error">{outcome.error}</p>}
      {outcome !== null && "rich" in outcome && <RichOutput id={id} lines={outcome.rich} />}
    </article>
  );
}
