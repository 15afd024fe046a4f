import { useEffect, useState } from "preact/hooks";
import { useServer } from "../../state/server";
import { type Query, useQuery } from "../../state/use-query";

const REST_MS = 400;

/**
 * As `useQuery`, but it asks again when one of the sessions has an event, or, `withSteps`, reports steps. It waits for
 * each answer and then rests, so a slow server is asked less. Nothing piles up in the page: each answer replaces the last.
 */
export function useFollowing<Data>(
  key: string,
  sessions: readonly string[],
  withSteps: boolean,
  fetcher: () => Promise<Data>,
): Query<Data> {
  const { client } = useServer();
  const [round, setRound] = useState(0);
  const [isBehind, setBehind] = useState(false);
  const ids = sessions.join();
  const query = useQuery(`${round} ${ids} ${key}`, fetcher);

  useEffect(
    () =>
      client.onNotification(({ method, params }) => {
        if ((withSteps || method !== "metrics") && ids.split(",").includes(params.session)) setBehind(true);
      }),
    [client, ids, withSteps],
  );

  const isDue = isBehind && query.status !== "loading";
  useEffect(() => {
    if (!isDue) return undefined;
    let frame = 0;
    const timer = setTimeout(() => {
      // A hidden tab gets no frames, and so asks nothing until it is shown.
      frame = requestAnimationFrame(() => {
        setBehind(false);
        setRound((last) => last + 1);
      });
    }, REST_MS);
    return () => {
      clearTimeout(timer);
      cancelAnimationFrame(frame);
    };
  }, [isDue]);
  return query;
}
