import type { SourceLine } from "../../api/types";
import { useServer } from "../../state/server";
import { type Query, useQuery } from "../../state/use-query";
import { highlight, type Token } from "./highlight";

export interface Source {
  file: string;
  problem: string | null;
  lines: SourceLine[];
  /** For each of `lines`. */
  tokens: Token[][];
}

/** A file as one stop knows it. With no `stop`, as the latest does. */
export function useSource(id: string, stop: number | undefined, file: string | null, textOnly = false): Query<Source> {
  const { client } = useServer();
  return useQuery(file === null ? null : `${id} ${stop} ${file}`, async () => {
    const source = await client.call("source.file", {
      id,
      file: file ?? "",
      text_only: textOnly,
      ...(stop !== undefined && { stop }),
    });
    const texts = source.lines.map(({ text }) => text);
    return { ...source, tokens: highlight(source.file, texts) };
  });
}
