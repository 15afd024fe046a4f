import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { Icon } from "../../components/Icon";
import { Failure } from "../../components/States";
import { formatCount, formatFloat } from "../../lib/format";
import { clamp } from "../../lib/geometry";
import { amend, hrefOf, navigate, useParam } from "../../state/route";
import { theme } from "../../state/theme";
import { Glyph } from "./Glyph";
import { useSize, useWindowCache } from "./hooks";
import { type ImageLayout, imageCount, imageGrid, imageHolding, imageLayouts, imageWindow } from "./image-layout";
import { pictureOf } from "./paint";
import { paletteOf } from "./palette";
import { type Cells, FAULTS, type Window } from "./source";
import type { Viewing } from "./viewing";

const GAP = 8;
const CAPTION = 18;
const SIDES = [448, 336, 224, 168, 112, 84];

function finiteRange({ values }: Cells): [number, number] {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (Number.isFinite(value)) [low, high] = [Math.min(low, value), Math.max(high, value)];
  }
  return [low, high];
}

interface PictureProps {
  layout: ImageLayout;
  window: Window;
  cells: Cells | undefined;
  side: number;
  isMarked: boolean;
}

/** Each is stretched from its own least value to its greatest, which undoes any normalisation. */
function Picture({ layout, window, cells, side, isMarked }: PictureProps) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const palette = paletteOf(theme.value);
  const { rows, columns } = imageGrid(layout);
  const [low, high] = cells ? finiteRange(cells) : [0, 0];
  useLayoutEffect(() => {
    if (cells === undefined) return;
    const { stride } = imageGrid(layout);
    const picture = pictureOf(rows, columns, (row, column) => {
      const offsets = [0, 1, 2].map(
        (channel) => row * stride.row + column * stride.column + (channel % layout.channels) * stride.channel,
      );
      const flags = offsets.reduce((all, offset) => all | (cells.flags[offset] ?? 0), 0);
      if (flags !== 0) return palette.fault(flags);
      return offsets.map((offset) => (255 * ((cells.values[offset] ?? 0) - low)) / (high - low || 1));
    });
    canvas.current?.getContext("2d")?.drawImage(picture, 0, 0);
  }, [cells, layout, palette, rows, columns, low, high]);

  const flags = cells?.flags.reduce((all, each) => all | each, 0) ?? 0;
  const faults = FAULTS.filter(({ flag }) => flags & flag);
  const others = window.start.filter((_, axis) => !layout.axes.includes(axis));
  const slice = `[${window.start.map((at, axis) => (layout.axes.includes(axis) ? ":" : at)).join(", ")}]`;
  const plane = layout.axes.slice(layout.channelsFirst ? 1 : 0).slice(0, 2);
  const place =
    plane.length === 2
      ? { axes: String(plane), slice: String(window.start), at: null, zoom: null }
      : { at: String(window.start), zoom: null };
  const range = low <= high && cells ? [`${formatFloat(low)} to ${formatFloat(high)}`] : [];
  const description = [slice, ...range, ...faults.map(({ label }) => `holds ${label}`)].join(", ");
  return (
    <a
      class={faults.length > 0 ? "viewer-picture faulty" : "viewer-picture"}
      href={hrefOf({ params: { ...place, mode: null } })}
      title={description}
      aria-label={description}
      aria-current={isMarked}
      aria-busy={cells === undefined}
    >
      <canvas ref={canvas} width={columns} height={rows} style={{ width: side, height: side }} />
      <span style={{ width: side }}>
        {others.join(", ")}
        {faults.map(({ flag }) => (
          <Glyph key={flag} flag={flag} />
        ))}
      </span>
    </a>
  );
}

/** As many images as fit, a page at a time. */
export function ImageMode({ subject, plane: { shape }, marked }: Viewing) {
  const cache = useWindowCache(subject);
  const { ref, size } = useSize<HTMLDivElement>();
  const layouts = useMemo(() => imageLayouts(shape), [shape]);
  const chosen = useParam("image");
  const asked = Number.parseInt(useParam("from") ?? "", 10);
  const layout = layouts.find(({ id }) => id === chosen) ?? layouts[0];

  const count = layout ? imageCount(shape, layout) : 0;
  const { width = 0, height = 0 } = size ?? {};
  const fitting = (side: number) =>
    Math.floor((width + GAP) / (side + GAP)) * Math.floor((height + GAP) / (side + CAPTION + GAP));
  const side = SIDES.find((each) => fitting(each) >= count) ?? Math.min(...SIDES);
  const perPage = Math.max(1, fitting(side));
  const markedImage = layout && marked ? imageHolding(shape, layout, marked) : null;
  const wanted = clamp(Number.isNaN(asked) ? (markedImage ?? 0) : asked, 0, count - 1);
  const first = wanted - (wanted % perPage);
  const end = Math.min(count, first + perPage);
  const windows =
    layout && size ? Array.from({ length: end - first }, (_, i) => imageWindow(shape, layout, first + i)) : [];
  useLayoutEffect(() => cache.want(windows));

  const error = cache.error.value;
  const turn = (icon: "left" | "right", title: string, from: number) => {
    const usable = from >= 0 && from < count;
    return (
      <button
        type="button"
        class="button quiet"
        aria-label={title}
        title={title}
        aria-disabled={!usable}
        onClick={() => usable && amend({ from })}
      >
        <Icon name={icon} />
      </button>
    );
  };
  return (
    <>
      <div class="viewer-stage">
        <div ref={ref} class="viewer-gallery" style={{ gap: GAP, lineHeight: `${CAPTION}px` }}>
          {layout &&
            windows.map((window, i) => (
              <Picture
                key={`${layout.id} ${window.start}`}
                layout={layout}
                window={window}
                cells={cache.get(window)?.cells}
                side={side}
                isMarked={first + i === markedImage}
              />
            ))}
        </div>
        {error !== null && <Failure title="The images could not be read" error={error} retry={() => cache.retry()} />}
      </div>
      <div class="view-bar viewer-foot">
        <select
          class="field"
          aria-label="Read as images of"
          value={layout?.id}
          onChange={(event) => navigate({ params: { image: event.currentTarget.value, from: null } })}
        >
          {layouts.map(({ id, label }) => (
            <option key={id} value={id}>
              {label}
            </option>
          ))}
        </select>
        <span class="spacer" />
        {count > perPage && (
          <input
            type="range"
            aria-label="Page"
            min={0}
            max={count - 1}
            step={perPage}
            value={first}
            onInput={(event) => amend({ from: event.currentTarget.value })}
          />
        )}
        <output aria-label="Images shown">
          {formatCount(first)} to {formatCount(end - 1)} of {formatCount(count)}
        </output>
        <span class="viewer-group">
          {turn("left", "Previous images", first - perPage)}
          {turn("right", "Next images", end)}
        </span>
      </div>
    </>
  );
}
