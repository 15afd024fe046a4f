import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import "./VirtualList.css";

const SPARE_ROWS = 8;

interface Props extends Omit<JSX.HTMLAttributes<HTMLDivElement>, "children" | "class"> {
  count: number;
  /** In pixels. Each row is made this tall. */
  rowHeight: number;
  /** A row to bring into view whenever this changes. */
  reveal?: number;
  /** Stays above the rows. */
  header?: ComponentChildren;
  class?: string;
  /** Told which rows are drawn, for fetching them in pages. `end` is past the last. */
  onRange?(first: number, end: number): void;
  /** Draws one row: a single element, with a key. */
  children(index: number): ComponentChildren;
}

/** Draws only the rows in sight. Other attributes, such as its role and label, go to the element that scrolls. */
export function VirtualList({ count, rowHeight, reveal, header, class: kind = "", onRange, children, ...rest }: Props) {
  const frame = useRef<HTMLDivElement>(null);
  const rows = useRef<HTMLDivElement>(null);
  const [sight, setSight] = useState({ top: 0, height: 0 });

  useLayoutEffect(() => {
    const element = frame.current;
    if (element === null) return undefined;
    const measure = () => setSight({ top: element.scrollTop, height: element.clientHeight });
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    element.addEventListener("scroll", measure, { passive: true });
    measure();
    return () => observer.disconnect();
  }, []);

  useLayoutEffect(() => {
    if (reveal === undefined || reveal < 0 || frame.current === null || rows.current === null) return;
    const room = frame.current.clientHeight - rows.current.offsetTop;
    const top = reveal * rowHeight;
    const now = frame.current.scrollTop;
    const nearest = Math.min(top, Math.max(now, top + rowHeight - room));
    // A step to the next row scrolls by one. A jump lands in the middle, with rows on both sides.
    frame.current.scrollTop = Math.abs(nearest - now) > 2 * rowHeight ? top - (room - rowHeight) / 2 : nearest;
  }, [reveal, rowHeight]);

  const end = Math.min(count, Math.ceil((sight.top + sight.height) / rowHeight) + SPARE_ROWS);
  const first = Math.max(0, Math.min(end, Math.floor(sight.top / rowHeight)) - SPARE_ROWS);
  // biome-ignore lint/correctness/useExhaustiveDependencies: a new callback is no new range
  useLayoutEffect(() => onRange?.(first, end), [first, end]);

  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <div ref={frame} class={`virtual-list ${kind}`} tabIndex={0} {...rest}>
      {header && <div class="virtual-header">{header}</div>}
      <div
        ref={rows}
        class="virtual-rows"
        style={{ height: count * rowHeight, paddingTop: first * rowHeight, gridAutoRows: `${rowHeight}px` }}
      >
        {Array.from({ length: end - first }, (_, offset) => children(first + offset))}
      </div>
    </div>
  );
}
