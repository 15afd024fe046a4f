import type { RichText } from "../../api/types";
import { type Entry, isOwn } from "../../state/transcript";

export function textOf(spans: RichText[number]): string {
  return spans.map((span) => span.text).join("");
}

/** The rows of tables, trees and arrays are laid out with runs of spaces, or open with a bracket. */
export function isSentence(line: string): boolean {
  return !/^array\(|^\s*\[| {2}/.test(line);
}

/** The entries that have a match, each cut down to its matching lines, and how many lines match in all. */
export function searchEntries(entries: readonly Entry[], finder: RegExp): { entries: Entry[]; count: number } {
  const found: Entry[] = [];
  let count = 0;
  for (const entry of entries) {
    const heads = Number(finder.test(isOwn(entry) ? entry.line : entry.record.line));
    const outcome = isOwn(entry) ? entry.outcome : null;
    const lines: RichText =
      outcome === null ? [] : "rich" in outcome ? outcome.rich : [[{ text: outcome.error, style: "error" }]];
    const rich = lines.filter((spans) => finder.test(textOf(spans)));
    if (heads + rich.length === 0) continue;
    count += heads + rich.length;
    found.push(outcome === null ? entry : { ...entry, outcome: { rich } });
  }
  return { entries: found, count };
}
