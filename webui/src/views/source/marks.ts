import type { KeptStop, Session, SourceLine } from "../../api/types";
import type { ShownStop } from "../../state/use-stop";
import type { Source } from "./use-source";

/** Line numbers: where the stop's incident began, and what the stepper computes next. */
export interface Marks {
  origin: number | undefined;
  next: number | undefined;
}

export function marksOf(session: Session, stop: ShownStop, kept: readonly KeptStop[], source?: Source): Marks {
  const { incident } = session;
  const shown = stop.live ? session.stop : kept.find(({ id }) => id === stop.id);
  const isItsStop = shown?.incident === true && shown.run?.step === incident?.step;
  const next = stop.live ? session.stop?.stepper?.next : null;
  return {
    origin: isItsStop && incident?.file === source?.file ? (incident?.line ?? undefined) : undefined,
    next: next ? source?.lines.find(({ nodes }) => nodes?.includes(next))?.line : undefined,
  };
}

/** The positions of the lines whose text holds `search`, or that made a node whose name does, in any case. */
export function findLines(lines: readonly SourceLine[], search: string): number[] {
  const wanted = search.toLowerCase();
  const holds = (text: string) => text.toLowerCase().includes(wanted);
  return wanted === "" ? [] : lines.flatMap(({ text, nodes }, at) => (holds(text) || nodes?.some(holds) ? [at] : []));
}
