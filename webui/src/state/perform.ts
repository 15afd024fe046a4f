import type { Server } from "./server";

interface Options {
  /** The stop that the first line is meant for. By default it is the one on the screen. */
  ifStop?: number | undefined;
  onLine?(line: string): void;
}

/** Enters lines in turn, each at the stop that the one before led to, until one fails. Resolves to its error, or null. */
export async function perform(server: Server, id: string, lines: readonly string[], { ifStop, onLine }: Options = {}) {
  for (const [position, line] of lines.entries()) {
    onLine?.(line);
    const error = await server.attempt(id, line, position === 0 ? ifStop : undefined);
    if (error !== null) return error;
  }
  return null;
}
