import { useEffect, useRef, useState } from "preact/hooks";
import type { Methods } from "../../api/types";
import { messageOf } from "../../lib/format";
import { route } from "../../state/route";
import { useServer } from "../../state/server";
import type { Subject } from "./source";

export type Search = Omit<Methods["tensor.find"]["params"], keyof Subject>;
export type Found = NonNullable<Methods["tensor.find"]["result"]["found"]>;

/** Searches a tensor. An answer is dropped if the user has searched again, or gone elsewhere, before it comes. */
export function useFinder(subject: Subject) {
  const { client } = useServer();
  const latest = useRef<object | null>(null);
  const [state, setState] = useState<{ busy: boolean; error?: string }>({ busy: false });
  // biome-ignore lint/correctness/useExhaustiveDependencies: an answer about other values is of no use
  useEffect(
    () => () => {
      latest.current = null;
      setState({ busy: false });
    },
    [subject],
  );

  /** Tries the searches in turn, until one finds an element. */
  async function find(searches: readonly Search[], then: (found: Found) => void): Promise<void> {
    const { at } = route.peek().params;
    latest.current = searches;
    setState({ busy: true });
    let found: Found | null = null;
    let error: string | undefined;
    try {
      for (const search of searches) found ??= (await client.call("tensor.find", { ...subject, ...search })).found;
    } catch (failure) {
      error = messageOf(failure);
    }
    if (latest.current !== searches) return;
    setState({ busy: false, error });
    if (found !== null && route.peek().params.at === at) then(found);
  }
  return { ...state, find };
}
