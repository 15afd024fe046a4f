import { useState } from "preact/hooks";
import type { Session } from "../api/types";
import { command } from "../lib/quote";
import { perform } from "./perform";
import { useIsLive, useServer } from "./server";
import { useQuery } from "./use-query";

export interface Breakpoints {
  canSet: boolean;
  /** Why the last change was refused. */
  failure: string | null;
  /** The nodes that have one. */
  nodes: string[];
  isOn(nodes: readonly string[]): boolean;
  /** Removes those on any of `nodes`. If there are none, it sets one on `target`. */
  toggle(nodes: readonly string[], target: string): void;
}

/** A node that is named like a form of the command, as in `break step`, is given by its tensor. */
function breakLine(node: string): string {
  return command`break ${/^(if|list|remove|step)$/.test(node) ? `${node}:0` : node}`;
}

export function useBreakpoints({ id, state, capabilities = [] }: Session): Breakpoints {
  const server = useServer();
  const [failure, setFailure] = useState<string | null>(null);
  // Any command, a colleague's too, may have changed them.
  const entries = server.transcript(id).entries.value;
  const latest = entries.at(-1);
  const moment = `${latest?.id} ${latest && "outcome" in latest && latest.outcome === null}`;
  const list = useQuery(`${id} ${state} ${moment}`, () => server.look<"break_list">(id, "break list"));
  const set = (list.previous?.breakpoints ?? []).filter(({ kind }) => kind === "node");
  const on = (nodes: readonly string[]) => set.filter(({ name }) => name !== null && nodes.includes(name));
  const canSet = useIsLive() && (state === "running" || state === "paused") && capabilities.includes("instruments");
  return {
    canSet,
    failure,
    nodes: set.flatMap(({ name }) => name ?? []),
    isOn: (nodes) => on(nodes).length > 0,
    toggle(nodes, target) {
      if (!canSet) return;
      const removals = on(nodes).map((each) => `break remove ${each.id}`);
      perform(server, id, removals.length > 0 ? removals : [breakLine(target)]).then(setFailure);
    },
  };
}
