import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Histogram, Methods } from "../../api/types";
import type { Size } from "../../lib/geometry";
import { useIsLive, useServer } from "../../state/server";
import { type Query, useQuery } from "../../state/use-query";
import { readerOf, type Subject } from "./source";
import { WindowCache } from "./window-cache";

/** Give the ref to an element. The size is null until that has any room. */
export function useSize<Box extends HTMLElement>() {
  const ref = useRef<Box>(null);
  const [size, setSize] = useState<Size | null>(null);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => {
      const { width = 0, height = 0 } = entry?.contentRect ?? {};
      setSize(width >= 1 && height >= 1 ? { width: Math.floor(width), height: Math.floor(height) } : null);
    });
    if (ref.current !== null) observer.observe(ref.current);
    return () => observer.disconnect();
  }, []);
  return { ref, size };
}

/** `subject` must keep its identity for as long as it names the same values. */
export function useWindowCache(subject: Subject): WindowCache {
  const { client } = useServer();
  const live = useIsLive();
  const cache = useMemo(() => new WindowCache(readerOf(client, subject)), [client, subject]);
  useEffect(() => {
    if (live) cache.retry();
  }, [cache, live]);
  useEffect(() => () => cache.want([]), [cache]);
  return cache;
}

/** Of a large tensor a sample comes first, and the count of every element follows. With null nothing is asked. */
export function useHistogram(params: Methods["tensor.histogram"]["params"] | null): Query<Histogram> {
  const { client } = useServer();
  const key = params && JSON.stringify(params);
  const ask = (quick: boolean) => (params ? client.call("tensor.histogram", { ...params, quick }) : Promise.reject());
  const quick = useQuery(key, () => ask(true));
  const full = useQuery(quick.data?.exact === false ? key : null, () => ask(false));
  return full.status === "loading" ? quick : full;
}
