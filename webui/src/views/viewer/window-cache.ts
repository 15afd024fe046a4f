import { signal } from "@preact/signals";
import { messageOf } from "../../lib/format";
import type { Cells, ReadWindow, Window } from "./source";

const MAX_SAMPLES_IN_FLIGHT = 4;

/** A job scans one window at a time, and a scan cannot be called off. Each more would only keep newer requests waiting. */
const MAX_SCANS_IN_FLIGHT = 1;

/** About 25 MB with their pictures. A window costs something however small it is. */
const KEPT_CELLS = 3_000_000;
const WINDOW_OVERHEAD = 1000;

const keyOf = ({ start, count, block }: Window) => `${start}/${count}/${block}`;

export interface Loaded {
  window: Window;
  cells: Cells;
}

/**
 * Fetches the windows that are on the screen, a few at a time: first a quick sample of each, and once those are
 * all in, the whole of each.
 * One that leaves the screen before its turn is never asked for.
 */
export class WindowCache {
  /** After a failure it asks for nothing more, until `retry`. */
  readonly error = signal<string | null>(null);

  /** The one that was wanted longest ago comes first. */
  private readonly loaded = new Map<string, Loaded>();
  private readonly samples = new Set<string>();
  private readonly scans = new Set<string>();
  private wanted = new Map<string, Window>();
  private readonly answers = signal(0);

  constructor(private readonly read: ReadWindow) {}

  /** A component that calls this is drawn again at each answer. */
  get(window: Window): Loaded | undefined {
    return this.answers.value === 0 ? undefined : this.loaded.get(keyOf(window));
  }

  among(windows: readonly Window[]): Loaded[] {
    return windows.flatMap((window) => this.get(window) ?? []);
  }

  all(): Loaded[] {
    return [...this.loaded.values()];
  }

  want(windows: readonly Window[]): void {
    this.wanted = new Map(windows.map((window) => [keyOf(window), window]));
    for (const key of this.wanted.keys()) {
      const entry = this.loaded.get(key);
      if (entry !== undefined && this.loaded.delete(key)) this.loaded.set(key, entry);
    }
    this.pump();
  }

  retry(): void {
    this.error.value = null;
    this.pump();
  }

  private pump(): void {
    if (this.error.peek() !== null) return;
    for (const [key, window] of this.wanted) {
      if (this.samples.size === MAX_SAMPLES_IN_FLIGHT) break;
      if (!this.loaded.has(key) && !this.samples.has(key)) void this.fetch(key, window, true);
    }
    if (this.samples.size > 0) return;
    for (const [key, window] of this.wanted) {
      if (this.scans.size === MAX_SCANS_IN_FLIGHT) break;
      if (this.loaded.get(key)?.cells.exact === false && !this.scans.has(key)) void this.fetch(key, window, false);
    }
  }

  private async fetch(key: string, window: Window, quick: boolean): Promise<void> {
    const inFlight = quick ? this.samples : this.scans;
    inFlight.add(key);
    try {
      this.loaded.set(key, { window, cells: await this.read(window, quick) });
      this.evict();
      this.answers.value++;
    } catch (error) {
      this.error.value = messageOf(error);
    }
    inFlight.delete(key);
    this.pump();
  }

  private evict(): void {
    const cost = ({ cells }: Loaded) => cells.flags.length + WINDOW_OVERHEAD;
    let total = this.all().reduce((sum, entry) => sum + cost(entry), 0);
    for (const [key, entry] of this.loaded) {
      if (total <= KEPT_CELLS) return;
      if (!this.wanted.has(key) && this.loaded.delete(key)) total -= cost(entry);
    }
  }
}
