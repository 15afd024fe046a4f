// A policy as the form holds it, and as the console takes it.
import type { Policies } from "../../../api/types";
import { command, quote } from "../../../lib/quote";

export type Policy = Policies["policies"][number];

interface ActionKind {
  title: string;
  /** The label of its number or time, and the value that it starts with. */
  argument?: { label: string; first: string; isOptional?: boolean };
}

/** By their words in the console. */
export const ACTIONS: Readonly<Record<string, ActionKind>> = {
  pause: { title: "Pause", argument: { label: "For how long", first: "30m", isOptional: true } },
  skip: { title: "Skip the step" },
  "skip records": { title: "Leave out the bad records" },
  rewind: { title: "Rewind by steps", argument: { label: "Steps", first: "100" } },
  scale_lr: { title: "Multiply the learning rate", argument: { label: "Factor", first: "0.1" } },
  checkpoint: { title: "Save a checkpoint" },
  bundle: { title: "Write a bundle" },
  "bundle weights": { title: "Write a bundle with the weights" },
  warn: { title: "Only warn" },
  stop: { title: "Stop the job" },
};

export interface Action {
  kind: string;
  argument: string;
}

export interface Draft {
  first: readonly Action[];
  /** Empty for the job's default. */
  retries: string;
  later: readonly Action[];
}

export function newAction(kind: string): Action {
  return { kind, argument: ACTIONS[kind]?.argument?.first ?? "" };
}

function parseAction(text: string): Action {
  const [kind = "", ...rest] = Object.hasOwn(ACTIONS, text) ? [text] : text.split(" ");
  return { kind, argument: rest.join(" ") };
}

export function draftOf(policy: Policy | undefined): Draft {
  if (policy === undefined) return { first: [newAction("pause")], retries: "", later: [] };
  return {
    first: policy.do.map(parseAction),
    retries: String(policy.retries ?? ""),
    later: policy.then.map(parseAction),
  };
}

export function describePolicy({ first, retries, later }: Draft): string {
  const words = (actions: readonly Action[]) => actions.map(({ kind, argument }) => `${kind} ${argument}`.trim());
  const budget = retries === "" ? [] : [`at most ${retries} times`];
  const sequel = later.length === 0 ? [] : [`then ${words(later).join(", ")}`];
  return [...words(first), ...budget, ...sequel].join(", ");
}

export function policyLine(rule: string, draft: Draft): string {
  const text = describePolicy(draft);
  return `${command`policy set ${rule}`} ${/^[\w .,]+$/.test(text) ? text : quote(text)}`;
}
