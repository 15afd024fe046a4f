import { useMemo } from "preact/hooks";
import type { SourceLine } from "../../api/types";
import { HealthBar } from "../../components/Health";
import { VirtualList } from "../../components/VirtualList";
import { formatFloat, formatShape, plural } from "../../lib/format";
import { nonFiniteCount, valueKinds } from "../../lib/tensors";
import type { Breakpoints } from "../../state/use-breakpoints";
import { BreakpointButton } from "./BreakpointButton";
import { Code } from "./Code";
import type { Marks } from "./marks";
import type { Source } from "./use-source";

const ROW_HEIGHT = 22;
const MOVES: Record<string, number> = {
  ArrowUp: -1,
  ArrowDown: 1,
  PageUp: -20,
  PageDown: 20,
  Home: -Infinity,
  End: Infinity,
};

interface Props {
  source: Source;
  /** Positions among the source's lines. */
  selected: number;
  matches: ReadonlySet<number>;
  marks: Marks;
  breakpoints: Breakpoints;
  onSelect(index: number): void;
}

export function Listing({ source: { lines, tokens }, selected, matches, marks, breakpoints, onSelect }: Props) {
  const columns = useMemo(() => lines.reduce((most, { text }) => Math.max(most, text.length), 0), [lines]);

  function move(event: KeyboardEvent): void {
    const by = MOVES[event.key];
    if (by === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    onSelect(Math.max(0, Math.min(lines.length - 1, selected + by)));
  }

  function row(index: number) {
    const line = lines[index];
    if (line === undefined) return null;
    const isOrigin = line.line === marks.origin;
    return (
      // biome-ignore lint/a11y: the list's arrow keys do what a click does
      <div
        key={line.line}
        class={`source-line ${isOrigin ? "origin" : ""} ${matches.has(index) ? "match" : ""}`}
        aria-current={index === selected}
        onClick={() => onSelect(index)}
      >
        <span class="source-gutter">
          {line.result === undefined ? (
            line.line
          ) : (
            <BreakpointButton
              breakpoints={breakpoints}
              nodes={line.nodes ?? []}
              target={line.result}
              label={`Breakpoint on line ${line.line}`}
              tabIndex={-1}
            >
              {line.line}
            </BreakpointButton>
          )}
        </span>
        <Code tokens={tokens[index]} />
        {line.nodes && <Made line={line} isOrigin={isOrigin} isNext={line.line === marks.next} />}
      </div>
    );
  }

  return (
    <VirtualList
      class="source-listing"
      role="group"
      aria-label="Lines"
      style={{ "--columns": columns, "--digits": String(lines.at(-1)?.line ?? 0).length }}
      count={lines.length}
      rowHeight={ROW_HEIGHT}
      reveal={selected}
      onKeyDown={move}
    >
      {row}
    </VirtualList>
  );
}

/** A scalar's value, or else a shape, or else how many nodes have yet to be computed. */
function describe({ shape, summary, nodes = [] }: SourceLine): string {
  if (shape === undefined) return plural(nodes.length, "node");
  if (summary?.count !== 1) return formatShape(shape);
  return `= ${nonFiniteCount(summary) > 0 ? valueKinds(summary)[0]?.label : formatFloat(summary.min)}`;
}

/** What the line came to, pinned to the right edge however long the line is. */
function Made({ line, isOrigin, isNext }: { line: SourceLine; isOrigin: boolean; isNext: boolean }) {
  const { not_finite: bad = 0, bad_gradients: gradients = 0 } = line;
  return (
    <span class="source-made" title={line.result}>
      {isNext && <strong class="source-next">next</strong>}
      {isOrigin && <strong class="badge danger">origin</strong>}
      {bad > 0 && (
        <span class={`source-count ${bad > gradients ? "flag-nan" : "flag-infinite"}`}>
          {plural(bad, bad > gradients ? "bad tensor" : "bad gradient")}
        </span>
      )}
      <span class="source-count source-shape">{describe(line)}</span>
      {line.summary && <HealthBar summary={line.summary} />}
    </span>
  );
}
