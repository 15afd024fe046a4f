import { useEffect, useState } from "preact/hooks";
import type { ApiClient } from "../api/client";
import type { Metrics } from "../api/types";
import { type Curve, EMPTY_CURVE, extendCurve, LOSS } from "../lib/curve";
import { messageOf } from "../lib/format";
import { useServer } from "./server";

const FETCHED_POINTS = 2000;

export interface Followed {
  curve: Curve;
  /** Every series that the job has reported. */
  names: string[];
  /** Steps that the job could not report. */
  dropped: number;
  error: string | null;
}

/** When live points have piled up, the history is fetched again: the server thins it, and memory stays flat. */
function follow(client: ApiClient, id: string, name: string, show: (followed: Followed) => void): () => void {
  let curve = EMPTY_CURVE;
  let dropped = 0;
  let wanted = true;
  const names = new Set([LOSS]);
  const arrivedDuringFetch = new Set<Metrics[]>();

  function add(metrics: Metrics): void {
    curve = extendCurve(curve, metrics, name);
    dropped = Math.max(dropped, metrics.dropped);
    for (const each of Object.keys(metrics.series)) names.add(each);
  }

  function publish(error: string | null): void {
    if (wanted) show({ curve, names: [...names], dropped, error });
  }

  async function fetchHistory(): Promise<void> {
    const arrived: Metrics[] = [];
    arrivedDuringFetch.add(arrived);
    try {
      const history = await client.call("session.metrics", { id, max_points: FETCHED_POINTS });
      curve = EMPTY_CURVE;
      for (const metrics of [history, ...arrived]) add(metrics);
      publish(null);
    } catch (error) {
      publish(messageOf(error));
    } finally {
      arrivedDuringFetch.delete(arrived);
    }
  }

  const stopFetching = client.onLive(() => void fetchHistory());
  const stopListening = client.onNotification(({ method, params }) => {
    if (method !== "metrics" || params.session !== id) return;
    for (const arrived of arrivedDuringFetch) arrived.push(params);
    add(params);
    if (arrivedDuringFetch.size > 0) return;
    publish(null);
    if (curve.steps.length > 3 * FETCHED_POINTS) void fetchHistory();
  });
  return () => {
    wanted = false;
    stopFetching();
    stopListening();
  };
}

/** One of a session's series so far, live. The component must be keyed by the session. */
export function useCurve(id: string, name: string): Followed {
  const { client } = useServer();
  const [followed, setFollowed] = useState<Followed>({ curve: EMPTY_CURVE, names: [], dropped: 0, error: null });
  useEffect(() => follow(client, id, name, setFollowed), [client, id, name]);
  return followed;
}
