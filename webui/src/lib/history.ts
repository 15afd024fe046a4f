import { clamp } from "./geometry";
import { recall, remember } from "./storage";

const LIMIT = 1000;

function load(): string[] | undefined {
  return recall("history")?.split("\n");
}

/** The lines typed at the prompt, kept across reloads and shared by tabs, and a place among them for the arrow keys. */
export class CommandHistory {
  private lines = load() ?? [];
  private position = this.lines.length;
  private draft = "";

  add(line: string): void {
    this.lines = [...(load() ?? this.lines).filter((earlier) => earlier !== line), line].slice(-LIMIT);
    this.position = this.lines.length;
    remember("history", this.lines.join("\n"));
  }

  /** The lines that hold `query`, in any case, newest first. */
  search(query: string): string[] {
    const wanted = query.toLowerCase();
    return (load() ?? this.lines).filter((line) => line.toLowerCase().includes(wanted)).reverse();
  }

  /** The rest of the newest line that begins as `typed` does. */
  suggest(typed: string): string {
    const newest = this.lines.filter((line) => typed !== "" && line.startsWith(typed)).at(-1);
    return newest?.slice(typed.length) ?? "";
  }

  /** What the prompt should hold after a step back (-1) or forward (1). Past the newest line is the one being typed. */
  move(direction: -1 | 1, current: string): string {
    if (this.position === this.lines.length) this.draft = current;
    this.position = clamp(this.position + direction, 0, this.lines.length);
    return this.lines[this.position] ?? this.draft;
  }
}
