import { useEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../lib/format";
import { useIsLive } from "./server";

/** `previous` is the last answer under any key: show it while loading, where a blank would flicker. */
export type Query<Data> =
  | { status: "loading"; data?: undefined; previous: Data | undefined }
  | { status: "error"; data?: undefined; previous: Data | undefined; error: string; retry(): void }
  | { status: "ready"; data: Data; previous: Data };

/**
 * Asks when `key` changes and after a reconnection, and drops answers that come too late. The key must name all that the
 * fetcher depends on. With a null key nothing is asked, and the query stays loading.
 */
export function useQuery<Data>(key: string | null, fetcher: () => Promise<Data>): Query<Data> {
  const live = useIsLive();
  const [answer, setAnswer] = useState<{ key: string; data: Data } | null>(null);
  const [failure, setFailure] = useState<{ key: string; error: string } | null>(null);
  const [attempt, setAttempt] = useState(0);
  const latestFetcher = useRef(fetcher);
  latestFetcher.current = fetcher;

  // biome-ignore lint/correctness/useExhaustiveDependencies: a new attempt asks again
  useEffect(() => {
    if (key === null || !live) return undefined;
    let wanted = true;
    setFailure(null);
    latestFetcher.current().then(
      (data) => wanted && setAnswer({ key, data }),
      (error: unknown) => wanted && setFailure({ key, error: messageOf(error) }),
    );
    return () => {
      wanted = false;
    };
  }, [key, live, attempt]);

  const previous = answer?.data;
  if (failure?.key === key) {
    return { status: "error", previous, error: failure.error, retry: () => setAttempt(attempt + 1) };
  }
  if (answer?.key === key) return { status: "ready", data: answer.data, previous: answer.data };
  return { status: "loading", previous };
}
