/** Matches `query` as plain text in any case, or is null for an empty one. Its one group makes `split` keep the matches. */
export function finderOf(query: string): RegExp | null {
  return query === "" ? null : new RegExp(`(${query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`, "iu");
}

export interface Piece {
  text: string;
  isMatch: boolean;
}

/** Cuts each part of a line where a match begins or ends. A match may run on from one part into the next. */
export function markParts(parts: readonly string[], finder: RegExp): Piece[][] {
  const pieces = parts.join("").split(finder);
  let index = 0;
  let used = 0;
  return parts.map((part) => {
    const cut: Piece[] = [];
    for (let left = part.length; left > 0; ) {
      const text = pieces[index]?.slice(used, used + left) ?? "";
      if (text !== "") cut.push({ text, isMatch: index % 2 === 1 });
      left -= text.length;
      used += text.length;
      if (left > 0) [index, used] = [index + 1, 0];
    }
    return cut;
  });
}
