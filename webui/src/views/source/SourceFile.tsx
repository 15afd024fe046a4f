import { useMemo } from "preact/hooks";
import type { Session } from "../../api/types";
import { SplitPane } from "../../components/SplitPane";
import { Failure, Loading } from "../../components/States";
import { useActions } from "../../state/actions";
import { amend, useParam } from "../../state/route";
import { useBreakpoints } from "../../state/use-breakpoints";
import { type ShownStop, useKeptStops } from "../../state/use-stop";
import { LineDetails } from "./LineDetails";
import { Listing } from "./Listing";
import { findLines, marksOf } from "./marks";
import { SourceBar } from "./SourceBar";
import { useSource } from "./use-source";

interface Props {
  session: Session;
  stop: ShownStop;
  files: readonly string[];
  file: string;
}

export function SourceFile({ session, stop, files, file }: Props) {
  const query = useSource(session.id, stop.id, file);
  const breakpoints = useBreakpoints(session);
  const search = useParam("find") ?? "";
  const named = Number(useParam("line"));
  // The last stop's text stays up while the next one's loads, so that stepping does not flash.
  const source = query.data ?? (query.previous?.file === file ? query.previous : undefined);
  const lines = source?.lines ?? [];
  const marks = marksOf(session, stop, useKeptStops(), source);
  const wanted = named || marks.next || marks.origin || lines.find(({ nodes }) => nodes)?.line;
  const selected = lines.findIndex(({ line }) => line === wanted);
  const line = lines[selected];
  const matches = useMemo(() => findLines(source?.lines ?? [], search), [source, search]);

  function select(index: number | undefined): void {
    const chosen = lines[index ?? -1];
    if (chosen) amend({ file, line: String(chosen.line) });
  }

  function visit(indexes: readonly number[], backwards: boolean): void {
    const earlier = indexes.filter((index) => index < selected);
    select(backwards ? (earlier.at(-1) ?? indexes.at(-1)) : (indexes.find((index) => index > selected) ?? indexes[0]));
  }

  const bad = lines.flatMap((each, index) => (each.not_finite ? [index] : []));
  useActions([
    {
      id: "source.breakpoint",
      title: "Toggle a breakpoint on this line",
      group: "Source",
      keys: ["b"],
      enabled: breakpoints.canSet && line?.result !== undefined,
      run: () => line?.result && breakpoints.toggle(line.nodes ?? [], line.result),
    },
    {
      id: "source.next-bad",
      title: "Go to the next line with NaN or Inf",
      group: "Source",
      keys: ["n"],
      enabled: bad.length > 0,
      run: () => visit(bad, false),
    },
  ]);

  const note = breakpoints.failure ?? (source?.problem && `Note: ${source.problem}.`);
  return (
    <section class="source" aria-label="Source">
      <SourceBar
        files={files}
        file={source?.file ?? file}
        search={search}
        matchCount={matches.length}
        badCount={bad.length}
        onSearch={(text) => {
          amend({ find: text || null });
          const found = findLines(lines, text);
          select(found.find((index) => index >= selected) ?? found[0]);
        }}
        onNextMatch={(backwards) => visit(matches, backwards)}
        onNextBad={() => visit(bad, false)}
      />
      {note && (
        <p class="source-note" role="alert">
          {note}
        </p>
      )}
      {query.status === "error" ? (
        <Failure error={query.error} retry={query.retry} />
      ) : source === undefined ? (
        <Loading what="the source" />
      ) : (
        <SplitPane name="source" fixed="second" size={380}>
          <Listing
            source={source}
            selected={selected}
            matches={new Set(matches)}
            marks={marks}
            breakpoints={breakpoints}
            onSelect={select}
          />
          <LineDetails id={session.id} stop={stop.id} file={source.file} line={line} breakpoints={breakpoints} />
        </SplitPane>
      )}
    </section>
  );
}
