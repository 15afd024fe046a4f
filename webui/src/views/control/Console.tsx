import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { CommandRecord, Session } from "../../api/types";
import { Icon } from "../../components/Icon";
import { Marked } from "../../components/Marked";
import { finderOf } from "../../lib/find";
import { plural } from "../../lib/format";
import { useActions } from "../../state/actions";
import { consoleIsOpen, focusConsole, showConsole } from "../../state/layout";
import { useServer } from "../../state/server";
import { isOwn, type OwnEntry } from "../../state/transcript";
import { searchEntries } from "./output";
import { Prompt, PromptTool } from "./Prompt";
import { RichOutput } from "./RichOutput";
import { Suggestions } from "./Suggestions";
import "./Console.css";

export function Console({ session }: { session: Session }) {
  const { id } = session;
  const server = useServer();
  const transcript = server.transcript(id);
  const entries = transcript.entries.value;
  const log = useRef<HTMLDivElement>(null);
  /** null while the search is closed. */
  const [query, setQuery] = useState<string | null>(null);
  const finder = useMemo(() => finderOf(query ?? ""), [query]);
  const found = useMemo(() => finder && searchEntries(entries, finder), [entries, finder]);
  const newestOwn = entries.filter(isOwn).at(-1);
  const isOpen = consoleIsOpen.value;

  useEffect(() => server.client.onLive(() => void server.recall(id)), [server, id]);

  // The newest answer is read from its first line, however long it is.
  // biome-ignore lint/correctness/useExhaustiveDependencies: each of these changes the layout
  useLayoutEffect(() => {
    const newest = log.current?.querySelector<HTMLElement>("article:last-of-type");
    if (newest) log.current?.scrollTo({ top: newest.offsetTop, left: 0 });
  }, [newestOwn, isOpen, finder]);

  // What others run comes into view, unless that would take the reader from the middle of an answer.
  useLayoutEffect(() => {
    const [view, newest] = [log.current, log.current?.lastElementChild];
    if (!view || !(newest instanceof HTMLElement) || entries.at(-1) === newestOwn) return;
    const endWasInView = newest.offsetTop <= view.scrollTop + view.clientHeight + 1;
    if (endWasInView || newestOwn === undefined) view.scrollTop = view.scrollHeight;
  }, [entries, newestOwn]);

  function find(): void {
    showConsole();
    setQuery(query ?? "");
    log.current?.parentElement?.querySelector<HTMLInputElement>(".console-find input")?.select();
  }

  function closeSearch(): void {
    setQuery(null);
    focusConsole();
  }

  function handleKey(event: KeyboardEvent): void {
    if (event.shiftKey || event.altKey) return;
    if (event.key === "f" && (event.ctrlKey || event.metaKey)) find();
    else if (event.key === "l" && event.ctrlKey) transcript.clear();
    else return;
    event.preventDefault();
  }

  useActions([
    { id: "console.find", group: "Console", title: "Find in the console's output", run: find },
    { id: "console.clear", group: "Console", title: "Clear the console", run: () => transcript.clear() },
  ]);

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it hears the keys of the controls inside it
    <div class="console" data-unused={newestOwn === undefined} onKeyDown={handleKey}>
      {query !== null && <FindBar query={query} count={found?.count} onInput={setQuery} onClose={closeSearch} />}
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <div ref={log} class="console-log" role="log" aria-label="Console output" tabIndex={0}>
        {(found?.entries ?? entries).map((entry) =>
          isOwn(entry) ? (
            <EntryView key={entry.id} id={id} entry={entry} finder={finder} />
          ) : (
            <OthersLine key={entry.id} record={entry.record} finder={finder} />
          ),
        )}
        {newestOwn === undefined && finder === null && <Suggestions session={session} />}
      </div>
      <Prompt
        session={session}
        onSubmit={(line) => {
          setQuery(null);
          return server.enter(id, line);
        }}
      >
        <PromptTool icon="search" label="Find in the output" shortcut="Ctrl+F" onClick={find} />
        <PromptTool icon="trash" label="Clear the console" shortcut="Ctrl+L" onClick={() => transcript.clear()} />
      </Prompt>
    </div>
  );
}

interface FindProps {
  query: string;
  count: number | undefined;
  onInput(query: string): void;
  onClose(): void;
}

function FindBar({ query, count, onInput, onClose }: FindProps) {
  const field = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => field.current?.focus(), []);
  return (
    <div class="view-bar console-find">
      <input
        ref={field}
        class="field"
        type="search"
        aria-label="Find in the output"
        placeholder="Show only the lines with…"
        value={query}
        onInput={(event) => onInput(event.currentTarget.value)}
        onKeyDown={(event) => event.key === "Escape" && onClose()}
      />
      <span class="dim spacer" aria-live="polite">
        {count === 0 ? "No line matches" : count !== undefined && plural(count, "line")}
      </span>
      <button type="button" class="button quiet" aria-label="Close the search" onClick={onClose}>
        <Icon name="cross" />
      </button>
    </div>
  );
}

function EntryView({ id, entry: { line, outcome }, finder }: { id: string; entry: OwnEntry; finder: RegExp | null }) {
  return (
    <article class="console-entry" aria-label={line} aria-busy={outcome === null}>
      <p class="console-line">
        <Marked text={line} finder={finder} />
        <PromptTool icon="edit" label="Copy to the prompt" onClick={() => focusConsole(line)} />
      </p>
      {outcome === null && <p class="console-waiting">Waiting for the job…</p>}
      {outcome !== null && "error" in outcome && <p class="rich-error">{outcome.error}</p>}
      {outcome !== null && "rich" in outcome && <RichOutput id={id} lines={outcome.rich} finder={finder} />}
    </article>
  );
}

function OthersLine({ record: { client, line, error }, finder }: { record: CommandRecord; finder: RegExp | null }) {
  return (
    <p class="console-others" title={error}>
      <bdi>{client ?? "A script"}</bdi> {error === undefined ? "ran" : "tried"}{" "}
      <code>
        <Marked text={line} finder={finder} />
      </code>
      {error !== undefined && ", which failed"}
    </p>
  );
}
