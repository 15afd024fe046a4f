import { useEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../lib/format";
import { useIsLive, useServer } from "./server";

/** One command makes several events, which should come to one question. */
const SETTLE_MS = 50;

export interface Followed<Data> {
  /** The latest answer. It outlasts a failure. */
  data: Data | undefined;
  error: string | null;
  retry(): void;
}

/**
 * Asks again after each event of session `id`, and every `pollMs` while the page is in sight. Only one question is out
 * at a time, so a job that is slow to answer gets no queue of them. The component must be keyed by the session.
 */
export function useFollowed<Data>(
  id: string,
  pollMs: number | null,
  ask: (previous: Data | undefined) => Promise<Data>,
): Followed<Data> {
  const { client } = useServer();
  const isLive = useIsLive();
  const [answer, setAnswer] = useState<Omit<Followed<Data>, "retry">>({ data: undefined, error: null });
  const [attempt, setAttempt] = useState(0);
  const askAgain = useRef(() => ask(undefined));
  askAgain.current = () => ask(answer.data);

  // biome-ignore lint/correctness/useExhaustiveDependencies: a new attempt asks again
  useEffect(() => {
    if (!isLive) return undefined;
    let isWanted = true;
    let phase: "idle" | "due" | "asking" | "overtaken" = "due";
    let timer = setTimeout(refresh);

    async function refresh(): Promise<void> {
      phase = "asking";
      const outcome = await askAgain.current().then(
        (data) => ({ data, error: null }),
        (error: unknown) => ({ error: messageOf(error) }),
      );
      if (!isWanted) return;
      setAnswer((last) => ({ ...last, ...outcome }));
      const wasOvertaken = phase !== "asking";
      phase = "idle";
      if (wasOvertaken) expire();
    }

    function expire(): void {
      if (phase === "asking") phase = "overtaken";
      if (phase !== "idle") return;
      phase = "due";
      timer = setTimeout(refresh, SETTLE_MS);
    }

    const poll = pollMs === null ? undefined : setInterval(() => !document.hidden && expire(), pollMs);
    const unlisten = client.onNotification(({ method, params }) => {
      if (method === "event" && params.session === id) expire();
    });
    return () => {
      isWanted = false;
      clearTimeout(timer);
      clearInterval(poll);
      unlisten();
    };
  }, [client, id, isLive, pollMs, attempt]);

  return { ...answer, retry: () => setAttempt(attempt + 1) };
}
