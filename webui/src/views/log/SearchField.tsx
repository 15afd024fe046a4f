import { useMemo } from "preact/hooks";
import { finderOf } from "../../lib/find";
import { amend, useParam } from "../../state/route";

/** The search that the address holds under `param`. */
export function useFinder(param: string): RegExp | null {
  const query = useParam(param) ?? "";
  return useMemo(() => finderOf(query), [query]);
}

export function SearchField({ param, label }: { param: string; label: string }) {
  return (
    <input
      class="field log-search"
      type="search"
      aria-label={label}
      placeholder="Filter"
      value={useParam(param) ?? ""}
      onInput={(event) => amend({ [param]: event.currentTarget.value || null })}
    />
  );
}
