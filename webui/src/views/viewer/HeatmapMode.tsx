import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { ActionButtons } from "../../components/ActionButtons";
import { Icon, type IconName } from "../../components/Icon";
import { Failure } from "../../components/States";
import type { Point, Size } from "../../lib/geometry";
import { nonFiniteCount } from "../../lib/tensors";
import { useActions } from "../../state/actions";
import { useParam } from "../../state/route";
import { Axes, transpose, useAxisActions } from "./Axes";
import { cellAt, closeUp, FIT, frameOf, parseCamera, showsNumbers } from "./camera";
import { type Gestures, listenForGestures } from "./gestures";
import { GLYPH_SIZE } from "./glyphs";
import { Heatmap } from "./Heatmap";
import { useSize, useWindowCache } from "./hooks";
import { Legend } from "./Legend";
import { Navigation } from "./navigation";
import { cellOf, indexOf } from "./plane";
import { Readout, Tooltip } from "./Readout";
import { marginsOf } from "./rulers";
import type { ScaleKind } from "./scale";
import { blockOf, windowNear } from "./tiles";
import { type Search, useFinder } from "./use-finder";
import type { Viewing } from "./viewing";

interface Props extends Viewing {
  scaleKind: ScaleKind;
}

const PADDING = 12;
const ZOOM_STEP = 2;

function roomIn(size: Size | null, margins: Point): Size {
  const within = (length = 0, margin: number) => Math.max(1, length - margin - PADDING);
  return { width: within(size?.width, margins.x), height: within(size?.height, margins.y) };
}

export function HeatmapMode(props: Props) {
  const { subject, summary, plane, marked } = props;
  const cache = useWindowCache(subject);
  const finder = useFinder(subject);
  const { ref, size } = useSize<HTMLDivElement>();
  const [pointer, setPointer] = useState<Point | null>(null);
  const margins = marginsOf(plane);
  const room = roomIn(size, margins);
  const frame = frameOf(parseCamera(useParam("zoom"), marked && cellOf(plane, marked)), plane, room);
  const navigation = new Navigation(plane, room);
  const inPlane = ({ x, y }: Point) => ({ x: x - margins.x, y: y - margins.y });
  const hovered = pointer && cellAt(frame, inPlane(pointer));

  /** Where elements are too small to aim at, this takes the fault under the glyph, or else the value that is drawn. */
  function pick(point: Point, zoomsIn: boolean): void {
    const cell = cellAt(frame, inPlane(point));
    if (cell === null) return;
    const mark = (index: readonly number[]) =>
      navigation.mark(index, zoomsIn ? closeUp(cellOf(plane, index)) : undefined);
    mark(indexOf(plane, cell));
    const block = blockOf(frame);
    const reach = {
      row: Math.floor(GLYPH_SIZE / 2 / frame.cellHeight),
      column: Math.floor(GLYPH_SIZE / 2 / frame.cellWidth),
    };
    const searches: Search[] = [];
    if (nonFiniteCount(summary) > 0 && reach.row + reach.column > 0) {
      searches.push({ what: "non_finite", ...windowNear(plane, cell, block, { row: 0, column: 0 }) });
      searches.push({ what: "non_finite", ...windowNear(plane, cell, block, reach) });
    }
    if (block.row * block.column > 1) {
      searches.push({ what: "largest_magnitude", ...windowNear(plane, cell, block, { row: 0, column: 0 }) });
    }
    void finder.find(searches, ({ index }) => mark(index));
  }

  const handlers: Gestures = {
    move: (from, to, factor) => navigation.move(inPlane(from), inPlane(to), factor),
    tap: (point) => pick(point, false),
    doubleTap: (point) => (showsNumbers(frame) ? navigation.look(FIT) : pick(point, true)),
    hover: setPointer,
  };
  const gestures = useRef(handlers);
  gestures.current = handlers;
  useLayoutEffect(() => (ref.current ? listenForGestures(ref.current, () => gestures.current) : undefined), [ref]);

  const tool = (icon: IconName, title: string, keys: string[], run: () => void) =>
    ({ id: `viewer.zoom.${icon}`, icon, title, group: "Viewer", keys, run }) as const;
  const tools = [
    tool("minus", "Zoom out", ["-"], () => navigation.zoom(1 / ZOOM_STEP)),
    tool("plus", "Zoom in", ["+", "="], () => navigation.zoom(ZOOM_STEP)),
    tool("fit", "Fit the whole slice", ["f"], () => navigation.look(FIT)),
    tool("grid", "Zoom to the numbers", ["z"], () =>
      navigation.look(closeUp((marked && cellOf(plane, marked)) ?? { row: frame.top, column: frame.left })),
    ),
  ];
  useActions(tools);
  useAxisActions(props);

  const error = cache.error.value;
  return (
    <>
      {plane.shape.length > 2 && <Axes plane={plane} marked={marked} />}
      <div class="viewer-stage">
        <div
          ref={ref}
          class="heatmap"
          role="application"
          aria-label="Values. Arrow keys move the mark"
          // biome-ignore lint/a11y/noNoninteractiveTabindex: it takes keys of its own, which is what its role says
          tabIndex={0}
          onKeyDown={(event) => navigation.press(event) && event.preventDefault()}
        >
          {size && <Heatmap {...props} cache={cache} size={size} frame={frame} hovered={hovered} />}
          {size && pointer && hovered && (
            <Tooltip {...props} cache={cache} frame={frame} cell={hovered} pointer={pointer} size={size} />
          )}
        </div>
        {error !== null && <Failure title="The values could not be read" error={error} retry={() => cache.retry()} />}
      </div>
      <div class="view-bar viewer-foot">
        <Readout {...props} />
        <span class="spacer" />
        <Legend {...props} />
        <span class="viewer-group">
          {plane.shape.length === 2 && (
            <button
              type="button"
              class="button quiet"
              aria-label="Swap rows and columns"
              title="Swap rows and columns (T)"
              onClick={() => transpose(plane)}
            >
              <Icon name="transpose" />
            </button>
          )}
          <ActionButtons actions={tools} />
        </span>
      </div>
    </>
  );
}
