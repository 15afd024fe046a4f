import type { Methods } from "../api/types";

export type Completion = Methods["session.complete"]["result"];

/** The server counts in bytes of UTF-8. */
export function byteLength(text: string): number {
  return new TextEncoder().encode(text).length;
}

function commonPrefix(words: readonly string[]): string {
  const prefix = [...(words[0] ?? "")];
  while (!words.every((word) => word.startsWith(prefix.join("")))) prefix.pop();
  return prefix.join("");
}

/** What `typed`, the text before the cursor, becomes: as much longer as all the candidates agree on. */
export function applyCompletion(typed: string, { start, candidates, more }: Completion): string {
  const kept = new TextDecoder().decode(new TextEncoder().encode(typed).subarray(0, start));
  const agreed = kept + commonPrefix(candidates);
  if (candidates.length !== 1) return !more && agreed.length > typed.length ? agreed : typed;
  // A slice or an operator may follow a tensor's name directly.
  const endsWord = kept.trim() === "" || agreed.startsWith("-", kept.length);
  return endsWord ? `${agreed} ` : agreed;
}
