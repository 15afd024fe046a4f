import type { Signal } from "@preact/signals";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { formatCount } from "../../lib/format";
import { clamp } from "../../lib/geometry";
import { pixelRatio } from "../../state/pixel-ratio";
import { theme } from "../../state/theme";
import type { Mark } from "./marks";
import { type Box, drawMarks, drawStepAxis, type Surface, surfaceOf } from "./paint";
import { contains, panned, type Range, zoomed } from "./steps";
import "./StepFrame.css";

/** What charts that stand together share. */
export interface Axis {
  range: Range;
  marks: readonly Mark[];
  /** The step that is pointed at. */
  cursor: Signal<number | null>;
  /** Without it the range is fixed. */
  onRange?(range: Range | null): void;
}

interface Props {
  axis: Axis;
  description: string;
  /** The room left of the plot, given the whole width. */
  gutter(width: number): number;
  /** It is called again when it changes. */
  draw(surface: Surface): void;
  /** Moves a step to one that has a value, no farther than `reach`. */
  snap?(step: number, reach: number): number;
  /** Told how far down the plot the pointer is, from 0 to 1. */
  onHeight?(share: number | null): void;
  onVerticalKey?(direction: 1 | -1): void;
}

export const [ABOVE, BELOW] = [20, 24];
const RIGHT = 14;
const LEAST_DRAG = 5;
const SNAP = 6;
const KEY_STOPS = 100;
const MOST_NOTES = 3;

function besideCursor(x: number, width: number) {
  const [before, after] = [x - 2 * RIGHT, width - x - 2 * RIGHT];
  return before > after ? { right: width - x + RIGHT, maxWidth: before } : { left: x + RIGHT, maxWidth: after };
}

/** A canvas with an axis of steps and its marks, on which one can point, zoom and pan. */
export function StepFrame({ axis, description, gutter, draw, snap, onHeight, onVerticalKey }: Props) {
  const { range, marks, cursor, onRange } = axis;
  const canvas = useRef<HTMLCanvasElement>(null);
  const [size, setSize] = useState({ width: 0, height: 0 });
  const [drag, setDrag] = useState<{ start: number; end: number; pans: Range | null } | null>(null);
  const [isPointed, setPointed] = useState(false);

  const box: Box = { left: gutter(size.width), top: ABOVE, right: size.width - RIGHT, bottom: size.height - BELOW };
  const stepsPerPixel = (range.to - range.from) / (box.right - box.left);
  const stepAt = (x: number) => range.from + (x - box.left) * stepsPerPixel;
  const xOf = (step: number) => box.left + (step - range.from) / stepsPerPixel;
  const pointerX = ({ offsetX }: MouseEvent) => clamp(offsetX, box.left, box.right);

  useLayoutEffect(() => {
    const element = canvas.current;
    if (element === null) return undefined;
    const measure = () => setSize({ width: element.clientWidth, height: element.clientHeight });
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    measure();
    return () => observer.disconnect();
  }, []);

  const [shownTheme, ratio] = [theme.value, pixelRatio.value];
  // biome-ignore lint/correctness/useExhaustiveDependencies: the canvas also follows the size, theme and ratio
  useLayoutEffect(() => {
    const surface = canvas.current && surfaceOf(canvas.current, box, range);
    if (!surface) return;
    drawStepAxis(surface, range);
    drawMarks(
      surface,
      marks.filter(({ step }) => contains(range, step)),
    );
    draw(surface);
  }, [draw, marks, range.from, range.to, size, shownTheme, ratio]);

  function point(step: number | null): void {
    cursor.value = step;
    setPointed(step !== null);
    if (step === null) onHeight?.(null);
  }

  function onPointerMove(event: PointerEvent): void {
    const x = pointerX(event);
    point(snap?.(stepAt(x), SNAP * stepsPerPixel) ?? Math.round(stepAt(x)));
    onHeight?.((event.offsetY - box.top) / (box.bottom - box.top));
    if (drag?.pans) onRange?.(panned(drag.pans, (drag.start - x) * stepsPerPixel));
    else if (drag) setDrag({ ...drag, end: x });
  }

  function onPointerDown(event: PointerEvent): void {
    onPointerMove(event);
    if (!onRange || event.button !== 0) return;
    canvas.current?.setPointerCapture(event.pointerId);
    setDrag({ start: pointerX(event), end: pointerX(event), pans: event.shiftKey ? range : null });
  }

  function onPointerUp(): void {
    setDrag(null);
    if (drag === null || Math.abs(drag.end - drag.start) < LEAST_DRAG) return;
    onRange?.({ from: stepAt(Math.min(drag.start, drag.end)), to: stepAt(Math.max(drag.start, drag.end)) });
  }

  /** A pinch comes as a wheel with Ctrl. A plain wheel is left to scroll the page. */
  function onWheel(event: WheelEvent): void {
    const zooms = event.ctrlKey || event.metaKey;
    if (!onRange || (!zooms && Math.abs(event.deltaX) <= Math.abs(event.deltaY))) return;
    event.preventDefault();
    const factor = Math.exp(clamp(event.deltaY / 100, -0.5, 0.5));
    onRange(zooms ? zoomed(range, factor, stepAt(pointerX(event))) : panned(range, event.deltaX * stepsPerPixel));
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.shiftKey || event.ctrlKey || event.metaKey || event.altKey) return;
    const stride = Math.ceil((range.to - range.from) / KEY_STOPS);
    const at = cursor.peek() ?? range.to;
    const target = { ArrowLeft: at - stride, ArrowRight: at + stride, Home: range.from, End: range.to }[event.key];
    if (target !== undefined) point(clamp(target, range.from, range.to));
    else if (onVerticalKey && (event.key === "ArrowUp" || event.key === "ArrowDown")) {
      point(at);
      onVerticalKey(event.key === "ArrowUp" ? -1 : 1);
    } else return;
    event.preventDefault();
  }

  const step = cursor.value !== null && contains(range, cursor.value) ? cursor.value : null;
  const notes = step !== null && isPointed ? marks.filter((mark) => Math.abs(xOf(mark.step) - xOf(step)) < SNAP) : [];
  const column = { top: box.top, bottom: BELOW };
  return (
    <div class="step-frame">
      <canvas
        ref={canvas}
        role="img"
        aria-label={description}
        tabIndex={0}
        onPointerDown={onPointerDown}
        onPointerMove={onPointerMove}
        onPointerUp={onPointerUp}
        onPointerCancel={() => setDrag(null)}
        onPointerLeave={(event) => event.pointerType === "mouse" && point(null)}
        onBlur={() => point(null)}
        onDblClick={() => onRange?.(null)}
        onWheel={onWheel}
        onKeyDown={onKeyDown}
      />
      {step !== null && <div class="step-cursor" style={{ ...column, left: Math.round(xOf(step)) }} />}
      {drag && drag.end !== drag.start && (
        <div
          class="step-selection"
          style={{ ...column, left: Math.min(drag.start, drag.end), width: Math.abs(drag.end - drag.start) }}
        />
      )}
      {step !== null && notes.length > 0 && !drag && (
        <ul class="step-notes" style={besideCursor(xOf(step), size.width)}>
          {notes.slice(0, MOST_NOTES).map((mark) => (
            <li key={`${mark.step} ${mark.detail}`}>
              <b class={`mark-${mark.kind}`}>{mark.label}</b> at {formatCount(mark.step)}: {mark.detail}
            </li>
          ))}
          {notes.length > MOST_NOTES && <li class="dim">and {formatCount(notes.length - MOST_NOTES)} more</li>}
        </ul>
      )}
    </div>
  );
}
