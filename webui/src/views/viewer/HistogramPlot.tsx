import { useState } from "preact/hooks";
import type { Histogram } from "../../api/types";
import { formatCount, plural } from "../../lib/format";
import { clamp, type Size } from "../../lib/geometry";
import { GLYPHS } from "./glyphs";
import { formatNear, roundStep, roundTicks } from "./numbers";
import { FAULTS } from "./source";

interface Props {
  histogram: Histogram;
  size: Size;
  logarithmic: boolean;
  /** The values are whole numbers. */
  whole: boolean;
  onBrush(low: number, high: number): void;
}

const MARGIN = { left: 52, right: 24, top: 36, bottom: 26 };
const FAULT_COLUMN = 56;
const FAULT_BAR = 16;
/** A lone outlier among millions must still be seen. */
const MIN_BAR = 2;
const MIN_BRUSH = 4;

const compact = new Intl.NumberFormat("en-US", { notation: "compact" });

/** The finite values, and beside them a column for each kind of the others. */
export function HistogramPlot({ histogram, size, logarithmic, whole, onBrush }: Props) {
  const { min, max, counts, summary } = histogram;
  const [pointer, setPointer] = useState<number | null>(null);
  const [anchor, setAnchor] = useState<number | null>(null);
  const faults = FAULTS.filter(({ count }) => summary[count] > 0);
  const width = Math.max(1, size.width - MARGIN.left - MARGIN.right - faults.length * FAULT_COLUMN);
  const height = Math.max(1, size.height - MARGIN.top - MARGIN.bottom);

  // A mask's infinities would flatten the rest, so their bar is cut off, and has its count above it.
  const tallest = Math.max(1, ...counts);
  const heightOf = (count: number) =>
    height * (logarithmic ? Math.log1p(count) / Math.log1p(tallest) : count / tallest);
  const bar = (count: number) => {
    const length = count === 0 ? 0 : clamp(heightOf(count), MIN_BAR, height);
    return { y: height - length, height: length };
  };
  const countTicks = logarithmic
    ? Array.from({ length: Math.floor(Math.log10(tallest)) + 1 }, (_, power) => 10 ** power)
    : roundTicks(0, tallest, roundStep(Math.max(1, (tallest * 40) / height)));

  const valueAt = (x: number) => min + (max - min) * (x / width);
  const binWidth = width / counts.length;
  const valueStep = roundStep(Math.max(whole ? 1 : 0, ((max - min) * 72) / width));
  const valueTicks = max > min ? roundTicks(min, max, valueStep) : [min];
  const edge = (x: number) => formatNear(valueAt(x), (max - min) / counts.length / 10);
  const bin = pointer === null ? null : Math.min(counts.length - 1, Math.floor(pointer / binWidth));
  const finite = counts.reduce((sum, count) => sum + count, 0);
  const xOf = (event: PointerEvent & { currentTarget: Element }) =>
    clamp(event.clientX - event.currentTarget.getBoundingClientRect().left - MARGIN.left, 0, width);
  const description = [
    `${plural(finite, "finite value")} from ${edge(0)} to ${edge(width)}`,
    ...faults.map(({ label, count }) => `${formatCount(summary[count])} ${label}`),
  ];

  return (
    <svg
      width={size.width}
      height={size.height}
      role="img"
      aria-label={`Histogram of ${description.join(", ")}`}
      onPointerDown={(event) => {
        event.currentTarget.setPointerCapture(event.pointerId);
        setAnchor(xOf(event));
        setPointer(xOf(event));
      }}
      onPointerMove={(event) => setPointer(xOf(event))}
      onPointerUp={(event) => {
        const x = xOf(event);
        if (anchor !== null && Math.abs(x - anchor) >= MIN_BRUSH) {
          onBrush(Number(edge(Math.min(anchor, x))), Number(edge(Math.max(anchor, x))));
        }
        setAnchor(null);
      }}
      onPointerCancel={() => setAnchor(null)}
      onPointerLeave={() => setPointer(null)}
    >
      <g transform={`translate(${MARGIN.left} ${MARGIN.top})`}>
        {countTicks.map((count) => (
          <g key={count} transform={`translate(0 ${Math.round(height - heightOf(count)) + 0.5})`}>
            <line x2={size.width - MARGIN.left - MARGIN.right} />
            <text x={-8} dy="0.35em" text-anchor="end">
              {compact.format(count)}
            </text>
          </g>
        ))}
        {bin !== null && <rect class="highlight" x={bin * binWidth} width={binWidth} height={height} />}
        {anchor !== null && pointer !== null && (
          <rect class="highlight" x={Math.min(anchor, pointer)} width={Math.abs(pointer - anchor)} height={height} />
        )}
        {[...counts.entries()].map(([i, count]) => (
          <rect
            key={i}
            class={valueAt((i + 0.5) * binWidth) < 0 ? "negative" : "positive"}
            x={i * binWidth}
            width={binWidth > 3 ? binWidth - 1 : binWidth}
            {...bar(count)}
          />
        ))}
        {finite > 0 &&
          valueTicks.map((value) => (
            <text
              key={value}
              x={max > min ? (width * (value - min)) / (max - min) : width / 2}
              y={height + 16}
              text-anchor="middle"
            >
              {formatNear(value, valueStep)}
            </text>
          ))}
        {faults.map(({ flag, label, count }, i) => (
          <g
            key={flag}
            class={count === "nan" ? "glyph nan" : "glyph"}
            transform={`translate(${width + (i + 0.75) * FAULT_COLUMN} 0)`}
          >
            <rect x={-FAULT_BAR / 2} width={FAULT_BAR} {...bar(summary[count])} />
            <path d={GLYPHS[flag]} transform={`translate(0 ${bar(summary[count]).y - 9})`} />
            <text y={bar(summary[count]).y - 19} text-anchor="middle">
              {compact.format(summary[count])}
            </text>
            <text y={height + 16} text-anchor="middle">
              {label}
            </text>
          </g>
        ))}
        {bin !== null && (
          <text class="reading" y={-16}>
            {`${plural(counts[bin] ?? 0, "value")} from ${edge(bin * binWidth)} to ${edge((bin + 1) * binWidth)}`}
          </text>
        )}
      </g>
    </svg>
  );
}
