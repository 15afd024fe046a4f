/** Words by id. */
export type Vocabulary = ReadonlyMap<number, string>;

export const LARGEST_VOCABULARY_BYTES = 64 << 20;

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}

/** Either `{word: id}`, or a list of words or of `[word, score]`. */
function entriesOf(table: unknown): [unknown, unknown][] {
  if (Array.isArray(table)) return table.map((item, id) => [id, Array.isArray(item) ? item[0] : item]);
  return isRecord(table) ? Object.entries(table).map(([word, id]) => [id, word]) : [];
}

function fromJson(json: unknown): [unknown, unknown][] {
  if (!isRecord(json) || !isRecord(json.model)) return entriesOf(json);
  const added = Array.isArray(json.added_tokens) ? json.added_tokens.filter(isRecord) : [];
  return [...entriesOf(json.model.vocab), ...added.map(({ id, content }): [unknown, unknown] => [id, content])];
}

/** Reads a `vocab.txt` with a word on each line, a `vocab.json`, or Hugging Face's `tokenizer.json`. */
export function parseVocabulary(name: string, text: string): Vocabulary {
  const clean = text.replace(/^\uFEFF/, "");
  const entries = /\.json$/i.test(name)
    ? fromJson(JSON.parse(clean))
    : entriesOf(clean === "" ? [] : clean.replace(/\r?\n$/, "").split(/\r?\n/));
  const words = new Map<number, string>();
  for (const [id, word] of entries) if (typeof id === "number" && typeof word === "string") words.set(id, word);
  if (words.size === 0) throw new Error("it holds no words");
  return words;
}

/** Whether a row looks like token ids, and not like a mask, a segment or a few categories. */
export function isTokens(dtype: string, shape: readonly number[], values: readonly number[]): boolean {
  return /^u?int(16|32|64)$/.test(dtype) && shape.length === 1 && values.length >= 4 && values.some((id) => id > 2);
}

/** The position of the only 1 among zeros, or null. */
export function oneHotClass(values: readonly number[]): number | null {
  const hot = values.indexOf(1);
  return values.length > 2 && hot >= 0 && values.every((value, at) => at === hot || value === 0) ? hot : null;
}

/** Equal neighbours in one entry, if there are many, as padding has. */
export function runsOf(values: readonly number[]): { value: number; start: number; count: number }[] {
  const runs = [];
  for (let start = 0; start < values.length; ) {
    const value = values[start] ?? 0;
    let end = start + 1;
    while (end < values.length && Object.is(values[end], value)) end++;
    const count = end - start >= 6 ? end - start : 1;
    runs.push({ value, start, count });
    start += count;
  }
  return runs;
}
