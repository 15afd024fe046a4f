import { useRef, useState } from "preact/hooks";
import type { Methods, TensorRow } from "../../api/types";
import { useServer } from "../../state/server";
import { type Query, useQuery } from "../../state/use-query";
import type { Arrangement } from "./arrangement";
import { type Folding, revealing } from "./folding";

const PAGE_ROWS = 50;

/** The rows from `offset` on, and the counts of the whole list. */
export type Rows = Methods["tensor.list"]["result"] & { offset: number };

export function rowAt(rows: Rows, index: number): TensorRow | undefined {
  return rows.rows[index - rows.offset];
}

/** A filter opens every scope, so that no match is hidden, and choosing a tensor opens those above it. */
export function useFolding({ search, only }: Arrangement, chosen: string | undefined) {
  const filter = search === "" && only === "all" ? null : `${only} ${search}`;
  const [, redraw] = useState({});
  const kept = useRef<{ filter: string | null; chosen: string | undefined; folding: Folding } | null>(null);
  if (kept.current === null || kept.current.filter !== filter) {
    kept.current = { filter, chosen, folding: revealing({ expanded: filter !== null, toggled: [] }, chosen) };
  } else if (kept.current.chosen !== chosen) {
    kept.current = { filter, chosen, folding: revealing(kept.current.folding, chosen) };
  }
  const fold = (folding: Folding): void => {
    kept.current = { filter, chosen, folding };
    redraw({});
  };
  return [kept.current.folding, fold] as const;
}

/** Holds only the rows in sight and a page on each side, however many tensors there are. */
export function useRows(
  list: Omit<Methods["tensor.list"]["params"], "offset" | "limit">,
): [Query<Rows>, (first: number, end: number) => void] {
  const { client } = useServer();
  const [offset, setOffset] = useState(0);
  const [limit, setLimit] = useState(3 * PAGE_ROWS);
  const params = { ...list, offset, limit };
  const query = useQuery(JSON.stringify(params), async () => ({
    ...(await client.call("tensor.list", params)),
    offset,
  }));

  function onRange(first: number, end: number): void {
    setOffset(Math.max(0, Math.round(first / PAGE_ROWS) - 1) * PAGE_ROWS);
    setLimit((rows) => Math.max(rows, (Math.ceil((end - first) / PAGE_ROWS) + 2) * PAGE_ROWS));
  }
  return [query, onRange];
}
