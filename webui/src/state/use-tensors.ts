import { useEffect, useState } from "preact/hooks";
import type { Tensor, TensorList } from "../api/types";
import { messageOf } from "../lib/format";
import { useIsLive, useServer } from "./server";

export type TensorListing = { stopId: number; tensors: Tensor[] } | { stopId: number; error: string };

/** The tensors of a session's stop, or null while there is no stop or they are on their way. */
export function useTensors(id: string, stopId: number | undefined): TensorListing | null {
  const { client } = useServer();
  const live = useIsLive();
  const [listing, setListing] = useState<TensorListing | null>(null);

  useEffect(() => {
    if (stopId === undefined || !live) return undefined;
    let wanted = true;
    // Passive, because an open tab must not extend a pause.
    client
      .call("session.command", { id, line: "lt", if_stop: stopId, passive: true })
      .then(({ data }) => ({ stopId, tensors: (data as TensorList).tensors }))
      .catch((error: unknown) => ({ stopId, error: messageOf(error) }))
      .then((answer) => wanted && setListing(answer));
    return () => {
      wanted = false;
    };
  }, [client, id, stopId, live]);

  return listing?.stopId === stopId ? listing : null;
}
