import { useEffect, useRef, useState } from "preact/hooks";
import type { Outline, Session } from "../../api/types";
import { useIsLive, useServer } from "../../state/server";

const REST_MS = 500;

/** The outlines of the sessions on show, by id. One call asks for all that have moved on, and then it rests. */
export function useOutlines(shown: readonly Session[]): (id: string) => Outline | undefined {
  const { client } = useServer();
  const live = useIsLive();
  const known = useRef(new Map<string, { version: string; outline: Outline | undefined }>()).current;
  const isAsking = useRef(false);
  const [, redraw] = useState({});

  useEffect(() => {
    const versionOf = ({ state, step, loss }: Session) => `${state} ${step} ${loss}`;
    const stale = shown.filter((session) => known.get(session.id)?.version !== versionOf(session));
    if (!live || isAsking.current || stale.length === 0) return;
    isAsking.current = true;
    client
      .call("session.outlines", { ids: stale.map(({ id }) => id) })
      .then(({ outlines }) => {
        const wanted = new Set(shown.map(({ id }) => id));
        for (const id of known.keys()) if (!wanted.has(id)) known.delete(id);
        for (const each of stale) known.set(each.id, { version: versionOf(each), outline: outlines[each.id] });
        redraw({});
      })
      // The rows stand without their curves, and the next turn asks again.
      .catch(() => undefined)
      .finally(() =>
        setTimeout(() => {
          isAsking.current = false;
          redraw({});
        }, REST_MS),
      );
  });

  return (id) => known.get(id)?.outline;
}
