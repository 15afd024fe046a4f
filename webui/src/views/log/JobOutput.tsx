import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Session } from "../../api/types";
import { Icon } from "../../components/Icon";
import { Marked } from "../../components/Marked";
import { Empty, Failure, Loading } from "../../components/States";
import { saveFile } from "../../lib/download";
import { formatCount } from "../../lib/format";
import { hasEnded } from "../../lib/session";
import { useServer } from "../../state/server";
import { useFollowed } from "../../state/use-followed";
import { extended, linesOf, type Output, toneOf } from "./output";
import { SearchField, useFinder } from "./SearchField";

const POLL_MS = 1000;
const PAGE_LINES = 1000;
const NEAR_END_PIXELS = 8;

export function JobOutput({ session }: { session: Session }) {
  const { id, hosted } = session;
  const { client } = useServer();
  const { data, error, retry } = useFollowed<Output>(id, hasEnded(session) ? null : POLL_MS, async (before) =>
    extended(before, await client.call("session.log", { id, after: before?.cursor ?? 0 })),
  );
  const save = (output: Output) => saveFile(`${session.name}.log`, new Blob([linesOf(output).join("\n"), "\n"]));

  function content() {
    if (data !== undefined) return <Lines output={data} />;
    if (error === null) return <Loading what="the output" />;
    if (hosted) return <Failure error={error} retry={retry} />;
    return (
      <Empty title="No output has come" icon="list">
        This server did not start the job. All of its output is where it was started.
      </Empty>
    );
  }

  return (
    <section class="log-pane" aria-label="Output">
      <div class="view-bar">
        <h2>Output</h2>
        <span class="spacer dim">{!hosted && data && "The last lines that the job sent"}</span>
        <SearchField param="find" label="Filter the output" />
        <button
          type="button"
          class="button quiet"
          aria-label="Download the output"
          title="Download these lines"
          disabled={data === undefined}
          onClick={() => data && save(data)}
        >
          <Icon name="download" />
        </button>
      </div>
      {data !== undefined && error !== null && <p class="log-stale">This may be out of date: {error}</p>}
      {content()}
    </section>
  );
}

function Lines({ output }: { output: Output }) {
  const finder = useFinder("find");
  const frame = useRef<HTMLDivElement>(null);
  /** The number of the first line that is drawn. While it is null, the view follows the end. */
  const [held, setHeld] = useState<number | null>(null);

  const matches = useMemo(
    () =>
      linesOf(output)
        .map((text, index) => ({ text, number: output.dropped + index }))
        .filter(({ text }) => finder?.test(text) ?? true),
    [output, finder],
  );
  const lastPage = Math.max(0, matches.length - PAGE_LINES);
  const first = held === null ? lastPage : Math.min(lastPage, matches.filter(({ number }) => number < held).length);
  const drawn = useMemo(
    () =>
      matches.slice(first).map(({ text, number }) => (
        <div key={number} class={toneOf(text)}>
          <Marked text={text} finder={finder} />
        </div>
      )),
    [matches, first, finder],
  );

  // biome-ignore lint/correctness/useExhaustiveDependencies: new lines move the end
  useLayoutEffect(() => {
    const view = frame.current;
    if (held !== null || view === null) return undefined;
    const follow = () => view.scrollTo({ top: view.scrollHeight });
    const observer = new ResizeObserver(follow);
    observer.observe(view);
    follow();
    return () => observer.disconnect();
  }, [drawn, held]);

  function noteScroll({ scrollHeight, scrollTop, clientHeight }: HTMLElement): void {
    setHeld(scrollHeight - scrollTop - clientHeight < NEAR_END_PIXELS ? null : (matches[first]?.number ?? 0));
  }

  if (matches.length === 0)
    return <Empty title={finder ? "No line matches" : "The job has printed nothing"} icon="list" />;
  const earlier = matches[Math.max(0, first - PAGE_LINES)]?.number ?? 0;
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <div ref={frame} class="log-lines" tabIndex={0} onScroll={(event) => noteScroll(event.currentTarget)}>
        {first > 0 && (
          <button type="button" class="link" onClick={() => setHeld(earlier)}>
            Show earlier lines ({formatCount(first)})
          </button>
        )}
        {drawn}
      </div>
      {held !== null && (
        <button type="button" class="button log-follow" onClick={() => setHeld(null)}>
          <Icon name="down" />
          Go to the end
        </button>
      )}
    </>
  );
}
