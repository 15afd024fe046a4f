import { useMemo } from "preact/hooks";
import type { CommandData, JournalEntry, Session, Summary } from "../../api/types";
import { Icon } from "../../components/Icon";
import { Marked } from "../../components/Marked";
import { Empty, Failure, Loading } from "../../components/States";
import { formatCount, formatFloat } from "../../lib/format";
import { can } from "../../lib/session";
import { useServer } from "../../state/server";
import { useFollowed } from "../../state/use-followed";
import { SearchField, useFinder } from "./SearchField";

const LISTED_ENTRIES = 1000;
const times = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

export function Journal({ session }: { session: Session }) {
  const { id, ranks } = session;
  const server = useServer();
  const { data, error, retry } = useFollowed(id, null, () =>
    server.look<"journal">(id, `journal -n ${LISTED_ENTRIES}`),
  );
  const count = data?.entries.length ?? 0;
  return (
    <section class="log-pane" aria-label="Journal">
      <div class="view-bar">
        <h2>Journal</h2>
        <span class="spacer dim">{count === LISTED_ENTRIES && `The last ${formatCount(count)}`}</span>
        <SearchField param="changes" label="Filter the journal" />
        <button
          type="button"
          class="button quiet"
          aria-label="Download the journal"
          title={`Download the whole journal${can(session, "replay") ? ", which trainstop train --replay takes" : ""}`}
          disabled={count === 0}
          onClick={() => server.enter(id, "journal -n 1 -w journal.jsonl")}
        >
          <Icon name="download" />
        </button>
      </div>
      {data !== undefined && error !== null && <p class="log-stale">This may be out of date: {error}</p>}
      {data !== undefined && <Entries journal={data} showsRank={ranks > 1} />}
      {data === undefined &&
        (error === null ? <Loading what="the journal" /> : <Failure error={error} retry={retry} />)}
    </section>
  );
}

function Entries({ journal, showsRank }: { journal: CommandData["journal"]; showsRank: boolean }) {
  const finder = useFinder("changes");
  const drawn = useMemo(
    () =>
      journal.entries
        .map((entry, index) => ({ entry, deed: journal.descriptions[index] ?? entry.action }))
        .filter(({ entry, deed }) => finder?.test(`${deed}\n${entry.who ?? ""}`) ?? true)
        .reverse()
        .map(({ entry, deed }) => (
          <Entry
            key={`${entry.rank} ${entry.number}`}
            entry={entry}
            deed={deed}
            finder={finder}
            showsRank={showsRank}
          />
        )),
    [journal, finder, showsRank],
  );
  if (journal.entries.length === 0) {
    return (
      <Empty title="Nobody has changed this job" icon="edit">
        Each skip, rewind and new value is recorded here, with who made it and when.
      </Empty>
    );
  }
  if (drawn.length === 0) return <Empty title="No entry matches" icon="edit" />;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <ol class="journal" tabIndex={0} aria-label="Changes, newest first">
      {drawn}
    </ol>
  );
}

interface EntryProps {
  entry: JournalEntry;
  deed: string;
  finder: RegExp | null;
  showsRank: boolean;
}

function Entry({ entry: { number, step, rank, time, who, before, after }, deed, finder, showsRank }: EntryProps) {
  // A job's clock may say anything.
  const when = new Date(time * 1000);
  return (
    <li>
      <span class="journal-number">#{number}</span>
      <code>
        <Marked text={deed} finder={finder} />
      </code>
      {before && <p>before: {describeSummary(before)}</p>}
      {after && <p>after: {describeSummary(after)}</p>}
      <p>
        step {formatCount(step)}
        {showsRank && ` · rank ${rank}`}
        {who && (
          <>
            {" · by "}
            <bdi>
              <Marked text={who} finder={finder} />
            </bdi>
          </>
        )}
        {!Number.isNaN(when.getTime()) && ` · ${times.format(when)}`}
      </p>
    </li>
  );
}

function describeSummary({ count, nan, positive_inf, negative_inf, min, max, mean }: Summary): string {
  const infinite = positive_inf + negative_inf;
  const range = `${formatFloat(min)} to ${formatFloat(max)}, mean ${formatFloat(mean)}`;
  const parts = [
    nan + infinite < count && range,
    nan > 0 && `${formatCount(nan)} NaN`,
    infinite > 0 && `${formatCount(infinite)} Inf`,
  ];
  return parts.filter(Boolean).join(", ") || "empty";
}
