import { signal } from "@preact/signals";
import { useRef, useState } from "preact/hooks";
import { formatCount, messageOf } from "../../lib/format";
import { route } from "../../state/route";
import { LARGEST_VOCABULARY_BYTES, parseVocabulary, runsOf, type Vocabulary } from "./vocabulary";

const TOKENS_AT_A_TIME = 128;

/** By session. A job is fed ids and does not know their words, so the user lends the file. It stays in the browser. */
const vocabularies = signal<ReadonlyMap<string | null, Vocabulary>>(new Map());

export function Tokens({ ids, total }: { ids: readonly number[]; total: number }) {
  const { session } = route.value;
  const words = vocabularies.value.get(session);
  const chooser = useRef<HTMLInputElement>(null);
  const [failure, setFailure] = useState<string | null>(null);
  const [limit, setLimit] = useState(TOKENS_AT_A_TIME);
  const all = runsOf(ids);
  const runs = all.slice(0, limit);
  const unlisted = runs.reduce((left, { count }) => left - count, total);

  async function load(file: File | undefined): Promise<void> {
    if (file === undefined) return;
    try {
      if (file.size > LARGEST_VOCABULARY_BYTES) throw new Error("it is over 64 MiB");
      const vocabulary = parseVocabulary(file.name, await file.text());
      vocabularies.value = new Map(vocabularies.value).set(session, vocabulary);
      setFailure(null);
    } catch (error) {
      setFailure(`${file.name} was not read: ${messageOf(error)}. Choose a vocab.txt, vocab.json or tokenizer.json.`);
    }
  }

  return (
    <>
      <button type="button" class="link" onClick={() => chooser.current?.click()}>
        {words ? "Choose another vocabulary…" : "Show as words, from a vocabulary file…"}
      </button>
      <input ref={chooser} type="file" accept=".txt,.json" hidden onChange={(e) => load(e.currentTarget.files?.[0])} />
      {failure && (
        <p class="incident-failure" role="alert">
          {failure}
        </p>
      )}
      <ul class="sample-cells" aria-label="Tokens">
        {runs.map(({ value, start, count }) => (
          <li key={start} title={`[${start}] = ${value}`}>
            {words?.get(value) ?? value}
            {count > 1 && <span class="dim"> ×{formatCount(count)}</span>}
          </li>
        ))}
        {unlisted > 0 && (
          <li class="more">
            <button type="button" class="link" disabled={limit >= all.length} onClick={() => setLimit(2 * limit)}>
              {formatCount(unlisted)} more
            </button>
          </li>
        )}
      </ul>
    </>
  );
}
