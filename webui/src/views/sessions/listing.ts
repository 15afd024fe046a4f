// Which sessions the table shows, in what order, and what it says of each.
import type { Session, Stop } from "../../api/types";
import { hasEnded, isHeld, wasEndedByIncident } from "../../lib/session";

export const GROUPS = {
  all: () => true,
  attention: ({ state }: Session) => state === "paused" || state === "failed" || state === "lost",
  live: (session: Session) => !hasEnded(session),
  ended: hasEnded,
};
export type Group = keyof typeof GROUPS;

export function parseGroup(text = ""): Group {
  return Object.hasOwn(GROUPS, text) ? (text as Group) : "all";
}

/** A rate is of the present only while the job runs. */
export function rateOf(session: Session): number | null {
  return session.state === "running" ? (session.rate ?? null) : null;
}

/** What each column is sorted by. A null comes last, whichever the direction. */
const KEYS = {
  state: (_: Session, position: number) => position,
  name: ({ name }: Session) => name,
  step: ({ step }: Session) => step,
  rate: rateOf,
  loss: ({ loss }: Session) => (loss === null ? null : loss === "NaN" ? Infinity : Number(loss)),
  host: ({ host }: Session) => host,
  ranks: ({ ranks }: Session) => ranks,
  pause: ({ stop }: Session) => (stop === null ? null : (stop.deadline ?? Infinity)),
  age: ({ created }: Session) => -created,
};
export type Column = keyof typeof KEYS;

export interface Order {
  column: Column;
  descending: boolean;
}

/** Reads "step" or "-step", as the address has it. */
export function parseOrder(text = ""): Order {
  const column = text.replace(/^-/, "");
  if (!Object.hasOwn(KEYS, column)) return { column: "state", descending: false };
  return { column: column as Column, descending: column !== text };
}

/** The address's word for the order after a click on that column. The default needs none. */
export function orderAfterClick(order: Order, column: Column): string {
  const descending = order.column === column ? !order.descending : ["step", "rate", "loss", "ranks"].includes(column);
  return descending ? `-${column}` : column === "state" ? "" : column;
}

const collator = new Intl.Collator("en", { numeric: true });

/** `sessions` come in order of attention, which also breaks ties. */
export function sorted(sessions: readonly Session[], { column, descending }: Order): Session[] {
  const keyed = sessions.map((session, position) => ({ session, key: KEYS[column](session, position) }));
  keyed.sort(({ key: a }, { key: b }) => {
    if (a === b) return 0;
    if (a === null || b === null) return a === null ? 1 : -1;
    const rising = typeof a === "string" ? collator.compare(a, String(b)) : a < Number(b) ? -1 : 1;
    return descending ? -rising : rising;
  });
  return keyed.map(({ session }) => session);
}

function labelsOf({ labels }: Session): string[] {
  return Object.entries(labels).map(([key, value]) => `${key}=${value}`);
}

const PAUSES: Record<Stop["reason"], string> = {
  start: "before its first run",
  pause: "paused on request",
  run: "after a run",
  filter: "a filter matched",
  incident: "at an incident",
  breakpoint: "at a breakpoint",
  stepper: "in the stepper",
  rule: "a rule fired",
};

/** Why it needs attention, or else what tells it from others. */
export function noteOf(session: Session): { text: string; tone: "danger" | "warning" | "plain" } {
  const { state, stop, incident, message, mode, framework } = session;
  if (incident && (isHeld(session) || wasEndedByIncident(session))) {
    return { text: incident.explanation?.cause || incident.summary, tone: "danger" };
  }
  if (stop?.finding) return { text: stop.finding, tone: "warning" };
  if (message) return { text: message, tone: state === "finished" ? "plain" : "danger" };
  const warning = session.warnings?.at(-1);
  if (warning && !hasEnded(session)) return { text: warning.summary, tone: "warning" };
  const facts = [stop && PAUSES[stop.reason], framework, mode === "train" ? "" : mode, ...labelsOf(session)];
  return { text: facts.filter(Boolean).join(" · "), tone: "plain" };
}

/** Those that have every word of the query somewhere, in any case. */
export function matching(sessions: readonly Session[], query: string): readonly Session[] {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return sessions;
  return sessions.filter((session) => {
    const { id, job_id, name, host, framework, state } = session;
    const facts = [id, name, host, framework, state, isHeld(session) ? "incident" : "", noteOf(session).text];
    const text = [...facts, ...labelsOf(session)].join("\n").toLowerCase();
    // Most job ids are long and random, and would hold any short number.
    return words.every((word) => text.includes(word) || word === job_id?.toLowerCase());
  });
}

/** "1,250/s", or "2.5 s/step" for a slow job. */
export function formatRate(rate: number): string {
  const round = (value: number) => Number(value.toPrecision(3)).toLocaleString("en-US");
  return rate >= 1 ? `${round(rate)}/s` : `${round(1 / rate)} s/step`;
}

export function formatAge(seconds: number): string {
  if (seconds < 60) return "just now";
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ago`;
  return seconds < 2 * 86400 ? `${Math.floor(seconds / 3600)} h ago` : `${Math.floor(seconds / 86400)} days ago`;
}
