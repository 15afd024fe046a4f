import { signal } from "@preact/signals";
import { Refusal } from "../api/client";
import type { CommandRecord, RichText } from "../api/types";
import { messageOf } from "../lib/format";

/** A line that was run from this page. */
export interface OwnEntry {
  id: number;
  line: string;
  /** null while the command waits. */
  outcome: { rich: RichText } | { error: string } | null;
}

/** One that someone else ran. Its output went only to them. */
export interface OthersEntry {
  id: number;
  record: CommandRecord;
}

export type Entry = OwnEntry | OthersEntry;

const KEPT_ENTRIES = 100;
const KEPT_CURSORS = 1000;

export function isOwn(entry: Entry): entry is OwnEntry {
  return "line" in entry;
}

function isWaiting(entry: Entry): boolean {
  return isOwn(entry) && entry.outcome === null;
}

/** Each way out has a line of its own, on which it stands between two spaces and two more. */
function withLinks({ message, commands }: Refusal): RichText {
  return message.split("\n").map((text) => {
    const command = commands.find((each) => text.startsWith(`  ${each}  `));
    if (command === undefined) return [{ text, style: "error" }];
    return [
      { text: "  " },
      { text: command, style: "name", command },
      { text: text.slice(2 + command.length), style: "dim" },
    ];
  });
}

/** What one session's console shows. Commands do not queue, so `pause` can be sent while `run` waits. */
export class Transcript {
  readonly entries = signal<readonly Entry[]>([]);
  private nextId = 1;
  private seenCursors: number[] = [];

  get isWaiting(): boolean {
    return this.entries.peek().some(isWaiting);
  }

  /** Resolves to the error, if the line failed. */
  async record(line: string, answer: Promise<RichText>): Promise<string | null> {
    const id = this.nextId++;
    this.put({ id, line, outcome: null });
    const outcome = await answer.then(
      (rich) => ({ rich }),
      (error: unknown) =>
        error instanceof Refusal && error.commands.length > 0
          ? { rich: withLinks(error) }
          : { error: messageOf(error) },
    );
    this.put({ id, line, outcome });
    return answer.then(() => null, messageOf);
  }

  /** The history and the live feed overlap, so an event may be offered twice. */
  witness(cursor: number, record: CommandRecord): void {
    if (this.seenCursors.includes(cursor)) return;
    this.seenCursors = [...this.seenCursors, cursor].slice(-KEPT_CURSORS);
    this.put({ id: this.nextId++, record });
  }

  clear(): void {
    this.entries.value = this.entries.value.filter(isWaiting);
  }

  /** As in a terminal, the newest is the last. Each kind has its own limit, so a busy script evicts no answers. */
  private put(added: Entry): void {
    const entries = [...this.entries.value.filter((entry) => entry.id !== added.id), added];
    const alike = entries.filter((entry) => isOwn(entry) === isOwn(added));
    this.entries.value = alike.length > KEPT_ENTRIES ? entries.filter((entry) => entry !== alike[0]) : entries;
  }
}
