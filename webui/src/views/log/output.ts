import type { Methods } from "../../api/types";

type Reading = Methods["session.log"]["result"];

export const KEPT_LINES = 20_000;

/** The end of a job's output, as the page has gathered it. */
export interface Output {
  lines: readonly string[];
  /** The last line, if it has not ended. The next reading brings it again. */
  unfinished: string;
  /** How many lines have been let go, so that each keeps its number. */
  dropped: number;
  cursor: number;
}

/** The server makes each control character U+FFFD, which leaves the rest of a colour code behind. */
const COLOUR_CODE = /\ufffd\[[\d;]*[mK]/g;

/** It is `before` itself when nothing is new. */
export function extended(before: Output | undefined, { text, cursor, continues }: Reading): Output {
  const fresh = text.replace(COLOUR_CODE, "").split("\n");
  const unfinished = fresh.pop() ?? "";
  const kept = continues ? before : undefined;
  if (kept && fresh.length === 0 && unfinished === kept.unfinished) return kept;
  const lines = [...(kept?.lines ?? []), ...fresh];
  const surplus = Math.max(0, lines.length - KEPT_LINES);
  return { lines: lines.slice(surplus), unfinished, dropped: (kept?.dropped ?? 0) + surplus, cursor };
}

export function linesOf({ lines, unfinished }: Output): readonly string[] {
  return unfinished === "" ? lines : [...lines, unfinished];
}

export function toneOf(line: string): "danger" | "warning" | undefined {
  if (/\b(error|traceback|fatal|nan)\b|\w(Error|Exception):/i.test(line)) return "danger";
  return /warn(ing)?\b/i.test(line) ? "warning" : undefined;
}
