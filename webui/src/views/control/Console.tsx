import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import type { CommandRecord, Session } from "../../api/types";
import { Panel } from "../../components/Panel";
import { isHeld } from "../../lib/session";
import { useServer } from "../../state/server";
import { isOwn, type OwnEntry } from "../../state/transcript";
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

  const newestOwn = entries.filter(isOwn).at(-1);

  useEffect(() => server.client.onLive(() => void server.recall(id)), [server, id]);

  // The newest answer is read from its first line, however long it is.
  // biome-ignore lint/correctness/useExhaustiveDependencies: an answer and the incident's banner both change the layout
  useLayoutEffect(() => {
    const newest = log.current?.querySelector<HTMLElement>("article:last-of-type");
    if (newest) log.current?.scrollTo({ top: newest.offsetTop, left: 0 });
  }, [newestOwn, held]);

  // What others run comes into view, unless that would take the reader from the middle of an answer.
  useLayoutEffect(() => {
    const [view, newest] = [log.current, log.current?.lastElementChild];
    if (!view || !(newest instanceof HTMLElement) || entries.at(-1) === newestOwn) return;
    const endWasInView = newest.offsetTop <= view.scrollTop + view.clientHeight + 1;
    if (endWasInView || newestOwn === undefined) view.scrollTop = view.scrollHeight;
  }, [entries, newestOwn]);

  const complete = (line: string, cursor: number) => server.client.call("session.complete", { id, line, cursor });

  const clearButton = (
    <button type="button" class="button quiet" disabled={entries.length === 0} onClick={() => transcript.clear()}>
      Clear
    </button>
  );
  return (
    <Panel title="Console" class="console" tools={clearButton}>
      <div ref={log} class="console-log" role="log">
        {entries.map((entry) =>
          isOwn(entry) ? (
            <EntryView key={entry.id} id={id} entry={entry} />
          ) : (
            <OthersLine key={entry.id} record={entry.record} />
          ),
        )}
        {newestOwn === undefined && <Suggestions session={session} />}
      </div>
      <Prompt onSubmit={(line) => server.enter(id, line)} complete={complete} />
    </Panel>
  );
}

function EntryView({ id, entry: { line, outcome } }: { id: string; entry: OwnEntry }) {
  return (
    <article class="console-entry" aria-label={line} aria-busy={outcome === null}>
      <p class="console-line">{line}</p>
      {outcome === null && <p class="console-waiting">Waiting…</p>}
      {outcome !== null && "error" in outcome && <p class="rich-error">{outcome.error}</p>}
      {outcome !== null && "rich" in outcome && <RichOutput id={id} lines={outcome.rich} />}
    </article>
  );
}

function OthersLine({ record: { client, line, error } }: { record: CommandRecord }) {
  return (
    <p class="console-others" title={error}>
      <bdi>{client ?? "A script"}</bdi> {error === undefined ? "ran" : "tried"} <code>{line}</code>
      {error !== undefined && ", which failed"}
    </p>
  );
}
