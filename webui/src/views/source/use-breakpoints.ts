import { useState } from "preact/hooks";
import type { Session } from "../../api/types";
import { command } from "../../lib/quote";
import { perform } from "../../state/perform";
import { useIsLive, useServer } from "../../state/server";
import { useQuery } from "../../state/use-query";

export interface Breakpoints {
  canSet: boolean;
  /** Why the last change was refused. */
  failure: string | null;
  isOn(nodes: readonly string[]): boolean;
  /** Removes those on any of `nodes`. If there are none, it sets one on `target`. */
  toggle(nodes: readonly string[], target: string): void;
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
    isOn: (nodes) => on(nodes).length > 0,
    toggle(nodes, target) {
      if (!canSet) return;
      const removals = on(nodes).map((each) => `break remove ${each.id}`);
      perform(server, id, removals.length > 0 ? removals : [command`break ${target}`]).then(setFailure);
    },
  };
}
