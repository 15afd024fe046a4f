import { useState } from "preact/hooks";
import type { Point, Size } from "../../lib/geometry";
import { useActions } from "../../state/actions";
import { showConsole } from "../../state/layout";
import { navigate } from "../../state/route";
import { useServer } from "../../state/server";
import { useQuery } from "../../state/use-query";
import type { Frame } from "./camera";
import { whyCommand } from "./commands";
import { Glyph } from "./Glyph";
import { formatExact } from "./numbers";
import { type Cell, formatIndex, parseIndex } from "./plane";
import { FAULTS, readerOf, type Subject } from "./source";
import { blockOf, offsetOf, tileOf, valueAt, windowAround, windowNear } from "./tiles";
import type { Viewing } from "./viewing";
import type { WindowCache } from "./window-cache";

/** The marked element: its index, which can be typed, and its exact value. */
export function Readout({ subject, plane, marked, dtype }: Viewing) {
  const server = useServer();
  const [typed, setTyped] = useState<string | null>(null);
  const index = plane.shape.length === 0 ? [] : marked;
  const query = useQuery(index && JSON.stringify([subject, index]), async () => {
    const ones = plane.shape.map(() => 1);
    const read = async (from: Subject) =>
      valueAt(await readerOf(server.client, from)({ start: [...(index ?? [])], count: ones, block: ones }, false), 0);
    const { against, ...plain } = subject;
    const sources = against === undefined ? [plain] : [subject, plain, { ...plain, stop: against }];
    return { index: index ?? [], values: await Promise.all(sources.map(read)) };
  });
  // The last value stays until the next comes, or a held arrow key would make the bar flicker.
  const shown = index === null || query.status === "error" ? undefined : query.previous;
  const [value, now, then] = shown?.values ?? [];
  const own = now ?? value;
  const traceable = index !== null && own !== undefined && !Number.isFinite(Number(own));
  const why = () => {
    if (index === null) return;
    showConsole();
    void server.enter(subject.id, whyCommand(subject, index));
  };
  useActions([
    {
      id: "viewer.why",
      title: "Trace the marked NaN or Inf to its origin",
      group: "Viewer",
      keys: ["w"],
      enabled: traceable,
      run: why,
    },
  ]);

  const go = (event: SubmitEvent) => {
    event.preventDefault();
    const at = parseIndex(typed ?? String(marked), plane.shape);
    if (at === null) return;
    navigate({ params: { at: String(at), slice: null, zoom: null } });
    setTyped(null);
  };
  const last = plane.shape.map((length) => length - 1);
  return (
    <form class="viewer-readout" onSubmit={go}>
      {plane.shape.length > 0 && (
        <input
          class="field"
          aria-label="Index"
          placeholder="Go to index"
          autocomplete="off"
          style={{ width: `${Math.max(11, formatIndex(last).length) + 3}ch` }}
          value={typed ?? (marked === null ? "" : formatIndex(marked))}
          onInput={({ currentTarget }) => {
            const valid = parseIndex(currentTarget.value, plane.shape) !== null;
            currentTarget.setCustomValidity(valid ? "" : `Give a position on each axis, up to ${formatIndex(last)}.`);
            setTyped(currentTarget.value);
          }}
          onBlur={({ currentTarget }) => {
            currentTarget.setCustomValidity("");
            setTyped(null);
          }}
        />
      )}
      <output aria-label="Value" aria-busy={index !== null && query.status === "loading"}>
        {shown !== undefined && value !== undefined && (
          <>
            <span class="visually-hidden">{formatIndex(shown.index)} = </span>
            <b>{formatExact(value, dtype)}</b>
            {now !== undefined && then !== undefined && (
              <span class="dim">
                {" "}
                from {formatExact(then, dtype)} to {formatExact(now, dtype)}
              </span>
            )}
          </>
        )}
      </output>
      {traceable && (
        <button type="button" class="button" title={`Runs: ${whyCommand(subject, index)}`} onClick={why}>
          Why?
        </button>
      )}
    </form>
  );
}

interface TooltipProps extends Viewing {
  cache: WindowCache;
  frame: Frame;
  cell: Cell;
  pointer: Point;
  size: Size;
}

const TOOLTIP_GAP = 14;

/** What lies under the pointer. It comes from the tile that is drawn, so hovering asks the job for nothing. */
export function Tooltip({ plane, dtype, cache, frame, cell, pointer, size }: TooltipProps) {
  const block = blockOf(frame);
  const loaded = cache.get(windowAround(plane, cell, block));
  if (loaded === undefined) return null;
  const offset = offsetOf(tileOf(plane, loaded), cell);
  const value = valueAt(loaded.cells, offset);
  const { start, count } = windowNear(plane, cell, block, { row: 0, column: 0 });
  const many = count.some((length) => length > 1);
  const where = start.map((from, axis) => (count[axis] === 1 ? from : `${from}:${from + (count[axis] ?? 1)}`));
  const place = {
    ...(pointer.x < size.width / 2
      ? { left: pointer.x + TOOLTIP_GAP }
      : { right: size.width - pointer.x + TOOLTIP_GAP }),
    ...(pointer.y < size.height / 2
      ? { top: pointer.y + TOOLTIP_GAP }
      : { bottom: size.height - pointer.y + TOOLTIP_GAP }),
  };
  return (
    <div class="viewer-tooltip" role="tooltip" style={place}>
      <span class="dim">[{where.join(", ")}]</span>
      {FAULTS.filter(({ flag }) => (loaded.cells.flags[offset] ?? 0) & flag).map(({ flag, label }) => (
        <span key={flag} class="viewer-fault">
          <Glyph flag={flag} />
          {many ? `holds ${label}` : label}
        </span>
      ))}
      {Number.isFinite(Number(value)) && (
        <span>
          {many && <span class="dim">{loaded.cells.exact ? "most extreme " : "sample "}</span>}
          <b>{formatExact(value, dtype)}</b>
        </span>
      )}
    </div>
  );
}
