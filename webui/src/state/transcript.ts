import { signal } from "@preact/signals";
import type { RichText } from "../api/types";
import { messageOf } from "../lib/format";

export interface Entry {
  id: number;
  line: string;
  /** null while the command waits. */
  outcome: { rich: RichText } | { error: string } | null;
}

const KEPT_ENTRIES = 100;

/** What one session's console shows. Commands do not queue, so `pause` can be sent while `run` waits. */
export class Transcript {
  readonly entries = signal<readonly Entry[]>([]);
  private nextId = 1;

  async record(line: string, answer: Promise<{ rich: RichText }>): Promise<void> {
    const id = this.nextId++;
    this.entries.value = [...this.entries.value, { id, line, outcome: null }].slice(-KEPT_ENTRIES);
    const outcome = await answer.then(
      ({ rich }) => ({ rich }),
      (error: unknown) => ({ error: messageOf(error) }),
    );
    // As in a terminal, the newest answer is the last.
    this.entries.value = [...this.entries.value.filter((entry) => entry.id !== id), { id, line, outcome }];
  }

  clear(): void {
    this.entries.value = this.entries.value.filter((entry) => entry.outcome === null);
  }
}
