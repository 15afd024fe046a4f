import type { Session } from "../../api/types";
import type { IconName } from "../../components/Icon";
import { formatCount } from "../../lib/format";
import { fuzzyMatch, type Match } from "../../lib/fuzzy";
import { formatShortcut } from "../../lib/keys";
import { currentActions } from "../../state/actions";
import { focusConsole } from "../../state/layout";
import { navigate, useParam } from "../../state/route";
import { useServer } from "../../state/server";
import { useQuery } from "../../state/use-query";

const SHOWN_CHOICES = 50;

export interface Choice {
  kind: "action" | "session" | "tensor" | "node" | "file" | "command";
  id: string;
  title: string;
  detail?: string;
  shortcut?: string;
  run(): void;
}

export const KIND_ICONS: Record<Choice["kind"], IconName> = {
  action: "right",
  session: "list",
  tensor: "grid",
  node: "graph",
  file: "code",
  command: "terminal",
};

/** A node has the name of its tensor without the slot, so it would always come first. The tensor is wanted more often. */
const NODE_COST = 3;

function actionChoices(): Choice[] {
  return currentActions()
    .filter(({ id, enabled = true }) => enabled && id !== "palette")
    .map(({ id, title, group, keys, run }) => {
      return { kind: "action", id, title, detail: group, shortcut: keys?.[0] && formatShortcut(keys[0]), run };
    });
}

function sessionChoice({ id, name, state, step }: Session): Choice {
  const detail = `${state}, step ${formatCount(step)}`;
  return { kind: "session", id, title: name, detail, run: () => navigate({ session: id }) };
}

function nameChoices(
  kind: "tensor" | "node" | "file",
  view: "tensors" | "graph" | "source",
  names: string[] = [],
): Choice[] {
  return names.map((name) => ({
    kind,
    id: name,
    title: name,
    run: () => navigate({ view, params: { [kind]: name } }),
  }));
}

/** What matches, best first. Names come from the server, so the list is not final while `isSearching`. */
export function useChoices(
  session: Session | undefined,
  text: string,
): { choices: (Choice & Match)[]; isSearching: boolean } {
  const server = useServer();
  const id = session?.id ?? "";
  const stop = Number(useParam("stop")) || undefined;
  const asks = session !== undefined && text !== "";
  const help = useQuery(session ? id : null, () => server.look<"help">(id, "help"));
  const search = useQuery(asks ? `${id} ${stop} ${text}` : null, () =>
    server.client.call("session.search", { id, text, stop }),
  );
  const names = asks ? search.previous : undefined;

  const all: Choice[] = [
    ...actionChoices(),
    ...(server.store.sessions.value ?? []).map(sessionChoice),
    ...nameChoices("tensor", "tensors", names?.tensors),
    ...nameChoices("node", "graph", names?.nodes),
    ...nameChoices("file", "source", names?.files),
    ...(help.data?.commands ?? []).map(({ name, summary }): Choice => {
      return { kind: "command", id: name, title: name, detail: summary, run: () => focusConsole(`${name} `) };
    }),
  ];
  const choices = all.flatMap((choice) => {
    const match = fuzzyMatch(text, choice.title);
    return match ? [{ ...choice, ...match, cost: match.cost + (choice.kind === "node" ? NODE_COST : 0) }] : [];
  });
  if (text !== "") choices.sort((a, b) => a.cost - b.cost);
  return {
    choices: choices.slice(0, SHOWN_CHOICES),
    isSearching: asks && search.status === "loading" && server.client.state.value === "live",
  };
}
