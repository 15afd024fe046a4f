// How the list is filtered, sorted and grouped, as the address holds it.
import type { Methods } from "../../api/types";
import type { ParamsPatch, Route } from "../../lib/link";

type ListParams = Methods["tensor.list"]["params"];
export type Subset = NonNullable<ListParams["only"]>;
export type SortKey = NonNullable<ListParams["sort"]>;

export const MAX_SEARCH_LENGTH = 256;

export const SUBSETS: Readonly<Record<Subset, string>> = {
  all: "All",
  non_finite: "NaN or Inf",
  matched: "Passed the filter",
  inputs: "Inputs",
  variables: "Variables",
  forward: "Forward",
  backward: "Backward",
};

export const COLUMNS: readonly { key: SortKey; title: string; largestFirst?: boolean }[] = [
  { key: "name", title: "Name" },
  { key: "op", title: "Op" },
  { key: "size", title: "Shape", largestFirst: true },
  { key: "dtype", title: "Type" },
  { key: "health", title: "Values" },
  { key: "min", title: "Min" },
  { key: "max", title: "Max", largestFirst: true },
];

export interface Arrangement {
  search: string;
  only: Subset;
  sort: SortKey;
  descending: boolean;
  tree: boolean;
}

/** An incident opens on its damage, unless the address asks for something else. */
export function arrangementOf(params: Route["params"], atIncident: boolean): Arrangement {
  const search = (params.q ?? "").slice(0, MAX_SEARCH_LENGTH);
  const usual = atIncident && search === "" && params.tensor === undefined ? "non_finite" : "all";
  const column = COLUMNS.find(({ key }) => key === params.sort?.replace(/^-/, ""));
  return {
    search,
    only: Object.hasOwn(SUBSETS, params.only ?? "") ? (params.only as Subset) : usual,
    sort: column?.key ?? "execution",
    descending: column !== undefined && params.sort !== column.key,
    tree: params.layout === "tree",
  };
}

/** A click on a column's head sorts the more useful way, then the other, then goes back to the order of execution. */
export function nextSort({ sort, descending }: Arrangement, key: SortKey): string | null {
  const first = COLUMNS.find((column) => column.key === key)?.largestFirst ?? false;
  if (sort === key && descending !== first) return null;
  return (sort === key ? !first : first) ? `-${key}` : key;
}

const LIST_PARAMS = ["stop", "q", "only", "sort", "layout"];

/** Shows another tensor, or none. The list stays as it is, and the viewer starts afresh. */
export function choosing(params: Route["params"], arrangement: Arrangement, tensor: string | null): ParamsPatch {
  const viewers = Object.keys(params).filter((name) => !LIST_PARAMS.includes(name));
  const only = arrangement.only === "all" && tensor !== null ? null : arrangement.only;
  return { ...Object.fromEntries(viewers.map((name) => [name, null])), only, tensor };
}
