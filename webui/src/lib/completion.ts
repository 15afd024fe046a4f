import type { CommandData, Methods } from "../api/types";

export type Completion = Methods["session.complete"]["result"];
export type CommandHelp = CommandData["help"]["commands"][number];

/** The server counts in bytes of UTF-8. */
export function byteLength(text: string): number {
  return new TextEncoder().encode(text).length;
}

function commonPrefix(words: readonly string[]): string {
  const prefix = [...(words[0] ?? "")];
  while (!words.every((word) => word.startsWith(prefix.join("")))) prefix.pop();
  return prefix.join("");
}

/** The part of `typed` that no candidate replaces. */
export function keptPart(typed: string, start: number): string {
  return new TextDecoder().decode(new TextEncoder().encode(typed).subarray(0, start));
}

/** What `typed`, the text before the cursor, becomes: as much longer as all the candidates agree on. */
export function applyCompletion(typed: string, { start, candidates, more }: Completion): string {
  const kept = keptPart(typed, start);
  const agreed = kept + commonPrefix(candidates);
  if (candidates.length !== 1) return !more && agreed.length > typed.length ? agreed : typed;
  // A slice or an operator may follow a tensor's name directly.
  const endsWord = kept.trim() === "" || agreed.startsWith("-", kept.length);
  return endsWord ? `${agreed} ` : agreed;
}

/** The command that a line begins with. "break if" wins over "break". */
export function commandOf(line: string, commands: readonly CommandHelp[]): CommandHelp | undefined {
  const [first = "", second = ""] = line.trim().split(/\s+/);
  const named = (name: string) => commands.find((each) => each.name === name || each.aliases.includes(name));
  const command = named(first);
  return named(`${command?.name ?? first} ${second}`) ?? command;
}
