import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import { recall, remember } from "../lib/storage";
import "./SplitPane.css";

const LEAST_PIXELS = 96;
const KEY_PIXELS = 24;

interface Props {
  /** Names the divider, and the size that is remembered. */
  name: string;
  /** Side by side (stacked on a phone), or one above the other. */
  direction?: "row" | "column";
  /** Which pane keeps its size when the window changes, and that size in pixels until the user drags it. */
  fixed?: "first" | "second";
  size: number;
  /** The fixed pane takes only the room that its content needs, and cannot be resized. */
  collapsed?: boolean;
  children: [ComponentChildren, ComponentChildren];
}

export function SplitPane({ name, direction = "row", fixed = "first", size: initial, collapsed, children }: Props) {
  const frame = useRef<HTMLDivElement>(null);
  const [size, setSize] = useState(() => Number(recall(`split.${name}`)) || initial);
  const isRow = direction === "row";

  function resize(wanted: number): void {
    const room = (isRow ? frame.current?.clientWidth : frame.current?.clientHeight) ?? 0;
    const pixels = Math.round(Math.max(LEAST_PIXELS, Math.min(wanted, room - LEAST_PIXELS)));
    setSize(pixels);
    remember(`split.${name}`, String(pixels));
  }

  function drag(event: PointerEvent & { currentTarget: HTMLElement }): void {
    const box = frame.current?.getBoundingClientRect();
    if (!box || !event.currentTarget.hasPointerCapture(event.pointerId)) return;
    if (fixed === "first") resize(isRow ? event.clientX - box.left : event.clientY - box.top);
    else resize(isRow ? box.right - event.clientX : box.bottom - event.clientY);
  }

  function nudge(event: KeyboardEvent): void {
    const towardsEnd = (isRow ? ["ArrowLeft", "ArrowRight"] : ["ArrowUp", "ArrowDown"]).indexOf(event.key);
    if (towardsEnd < 0) return;
    event.preventDefault();
    resize(size + (Boolean(towardsEnd) === (fixed === "first") ? KEY_PIXELS : -KEY_PIXELS));
  }

  const pane = (which: "first" | "second") =>
    which === fixed
      ? { class: "split-pane split-fixed", style: { "--size": collapsed ? "auto" : `${size}px` } }
      : { class: "split-pane" };
  return (
    <div ref={frame} class={`split split-${direction}`}>
      <div {...pane("first")}>{children[0]}</div>
      <hr
        class="split-divider"
        tabIndex={0}
        inert={collapsed}
        aria-label={`Resize ${name}`}
        aria-orientation={isRow ? "vertical" : "horizontal"}
        aria-valuenow={size}
        aria-valuemin={LEAST_PIXELS}
        aria-valuemax={Math.max(size, isRow ? innerWidth : innerHeight)}
        onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
        onPointerMove={drag}
        onDblClick={() => resize(initial)}
        onKeyDown={nudge}
      />
      <div {...pane("second")}>{children[1]}</div>
    </div>
  );
}
