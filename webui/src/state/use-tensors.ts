import { useEffect, useState } from "preact/hooks";
import type { Tensor, TensorList } from "../api/types";
import { messageOf } from "../lib/format";
import { useIsLive, useServer } from "./server";

/** The id of the stop that a job is held at, or for a job that has ended, the last one that was kept. */
export type StopChoice = number | "last";

export type TensorListing = { stop: StopChoice; tensors: Tensor[] } | { stop: StopChoice; error: string };

/** The tensors of a session's stop, or null while there is no stop or they are on their way. */
export function useTensors(id: string, stop: StopChoice | undefined): TensorListing | null {
  const { client } = useServer();
  const live = useIsLive();
  const [listing, setListing] = useState<TensorListing | null>(null);

  useEffect(() => {
    if (stop === undefined || !live) return undefined;
    let wanted = true;
    // Passive, because an open tab must not extend a pause.
    client
      .call("session.command", { id, line: "lt", passive: true, ...(stop === "last" ? {} : { if_stop: stop }) })
      .then(({ data }) => ({ stop, tensors: (data as TensorList).tensors }))
      .catch((error: unknown) => ({ stop, error: messageOf(error) }))
      .then((answer) => wanted && setListing(answer));
    return () => {
      wanted = false;
    };
  }, [client, id, stop, live]);

  return listing?.stop === stop ? listing : null;
}
