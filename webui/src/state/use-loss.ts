import { useEffect, useState } from "preact/hooks";
import type { ApiClient } from "../api/client";
import type { Metrics } from "../api/types";
import { type Curve, EMPTY_CURVE, extendCurve } from "../lib/curve";
import { messageOf } from "../lib/format";
import { useServer } from "./server";

const FETCHED_POINTS = 2000;

export interface Loss {
  curve: Curve;
  /** Steps that the job could not report. */
  dropped: number;
  error: string | null;
}

/** When live points have piled up, the history is fetched again: the server thins it, and memory stays flat. */
function followLoss(client: ApiClient, id: string, show: (loss: Loss) => void): () => void {
  let curve = EMPTY_CURVE;
  let dropped = 0;
  const arrivedDuringFetch = new Set<Metrics[]>();

  async function fetchHistory(): Promise<void> {
    const arrived: Metrics[] = [];
    arrivedDuringFetch.add(arrived);
    try {
      const history = await client.call("session.metrics", { id, max_points: FETCHED_POINTS });
      curve = [history, ...arrived].reduce(extendCurve, EMPTY_CURVE);
      dropped = Math.max(dropped, history.dropped);
      show({ curve, dropped, error: null });
    } catch (error) {
      show({ curve, dropped, error: messageOf(error) });
    } finally {
      arrivedDuringFetch.delete(arrived);
    }
  }

  const stopFetching = client.onLive(() => void fetchHistory());
  const stopListening = client.onNotification(({ method, params }) => {
    if (method !== "metrics" || params.session !== id) return;
    for (const arrived of arrivedDuringFetch) arrived.push(params);
    curve = extendCurve(curve, params);
    dropped = params.dropped;
    show({ curve, dropped, error: null });
    if (curve.steps.length > 3 * FETCHED_POINTS && arrivedDuringFetch.size === 0) void fetchHistory();
  });
  return () => {
    stopFetching();
    stopListening();
  };
}

/** A session's loss so far, live. The component must be keyed by the session. */
export function useLoss(id: string): Loss {
  const { client } = useServer();
  const [loss, setLoss] = useState<Loss>({ curve: EMPTY_CURVE, dropped: 0, error: null });
  useEffect(() => followLoss(client, id, setLoss), [client, id]);
  return loss;
}
