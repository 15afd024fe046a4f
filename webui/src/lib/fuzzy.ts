export interface Match {
  /** Lower is better. */
  cost: number;
  /** The places in the text of the characters that matched. */
  places: ReadonlySet<number>;
}

const INSIDE_A_WORD = 100;
const SCATTERED = 1000;

/** Only ASCII is folded, as on the server, and because other letters can change a text's length. */
function fold(text: string): string {
  return text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
}

function findWord(word: string, text: string, places: Set<number>): number | null {
  let start = text.indexOf(word);
  if (start >= 0) {
    const startsAWord = (at: number) => !/[a-z]/.test(text[at - 1] ?? "");
    let better = start;
    while (better >= 0 && !startsAWord(better)) better = text.indexOf(word, better + 1);
    if (better >= 0) start = better;
    for (let i = 0; i < word.length; i++) places.add(start + i);
    return better >= 0 ? 0 : INSIDE_A_WORD;
  }
  let at = -1;
  for (const character of word.split("")) {
    at = text.indexOf(character, at + 1);
    if (at < 0) return null;
    places.add(at);
  }
  return SCATTERED;
}

/** Each word of the query must be in the text: whole, or else as letters in order. Shorter texts come first. */
export function fuzzyMatch(query: string, text: string): Match | null {
  const folded = fold(text);
  const places = new Set<number>();
  let cost = Math.min(text.length, INSIDE_A_WORD - 1);
  for (const word of fold(query).split(" ").filter(Boolean)) {
    const found = findWord(word, folded, places);
    if (found === null) return null;
    cost += found;
  }
  return { cost, places };
}

/** The text in runs, to draw the matched ones differently. */
export function runsOf(text: string, places: ReadonlySet<number>): { text: string; matched: boolean }[] {
  const runs: { text: string; matched: boolean }[] = [];
  text.split("").forEach((character, at) => {
    const last = runs.at(-1);
    if (last?.matched === places.has(at)) last.text += character;
    else runs.push({ text: character, matched: places.has(at) });
  });
  return runs;
}
