// Which scopes of the tree are open.

export interface Folding {
  /** Whether a scope is open unless it is toggled. */
  expanded: boolean;
  toggled: readonly string[];
}

function withScopes({ expanded, toggled }: Folding, paths: readonly string[], open: boolean): Folding {
  const others = toggled.filter((path) => !paths.includes(path));
  return { expanded, toggled: open === expanded ? others : [...others, ...paths] };
}

export function withScope(folding: Folding, path: string, open: boolean): Folding {
  return withScopes(folding, [path], open);
}

/** As deep as the server's scopes go. */
const MAX_DEPTH = 32;

/** Opens every scope above a tensor. */
export function revealing(folding: Folding, tensor: string | undefined): Folding {
  if (tensor === undefined) return folding;
  const ends = [...tensor.matchAll(/[/.]/g)].slice(0, MAX_DEPTH);
  const paths = ends.map(({ index }) => tensor.slice(0, index));
  return withScopes(folding, paths, true);
}
