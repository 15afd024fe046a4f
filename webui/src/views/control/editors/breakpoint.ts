import type { Instrument } from "../../../api/types";
import { formatCount } from "../../../lib/format";

/** Completes "Breakpoint". */
export function describeBreakpoint({ kind, name, step, expression }: Instrument): string {
  if (kind === "step") return `at step ${formatCount(step ?? 0)}`;
  return kind === "node" ? `on ${name}` : `if ${expression}`;
}
