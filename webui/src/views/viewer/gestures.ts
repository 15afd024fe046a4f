import { clamp, type Point } from "../../lib/geometry";

export interface Gestures {
  /** What was under `from` is now under `to`, and `factor` times as large. */
  move(from: Point, to: Point, factor: number): void;
  tap(point: Point): void;
  doubleTap(point: Point): void;
  hover(point: Point | null): void;
}

/** A finger wobbles by this many pixels in a tap. */
const TAP_SLACK = 5;
const PIXELS_TO_A_LINE = 30;

const distance = (a: Point, b: Point) => Math.hypot(a.x - b.x, a.y - b.y);
const between = (a: Point, b: Point) => ({ x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 });

/** Makes gestures of a mouse, a trackpad and fingers. Returns the function that stops listening. */
export function listenForGestures(element: HTMLElement, on: () => Gestures): () => void {
  const pointers = new Map<number, Point>();
  let dragged = false;
  const pointOf = ({ clientX, clientY }: MouseEvent) => {
    const { left, top } = element.getBoundingClientRect();
    return { x: clientX - left, y: clientY - top };
  };
  const listening = new AbortController();
  const listen = <Name extends keyof HTMLElementEventMap>(
    name: Name,
    hear: (event: HTMLElementEventMap[Name]) => void,
  ) => element.addEventListener(name, hear, { signal: listening.signal, passive: false });

  listen("pointerdown", (event) => {
    if (event.button !== 0) return;
    element.setPointerCapture(event.pointerId);
    dragged = pointers.set(event.pointerId, pointOf(event)).size > 1;
  });
  listen("pointermove", (event) => {
    const from = pointers.get(event.pointerId);
    const to = pointOf(event);
    if (from === undefined) return on().hover(to);
    if (!dragged && distance(from, to) < TAP_SLACK) return;
    dragged = true;
    pointers.set(event.pointerId, to);
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    on().hover(null);
    if (other === undefined) on().move(from, to, 1);
    else on().move(between(from, other), between(to, other), (distance(to, other) + 1) / (distance(from, other) + 1));
  });
  listen("pointerup", (event) => {
    if (pointers.delete(event.pointerId) && !dragged) on().tap(pointOf(event));
  });
  listen("pointercancel", (event) => pointers.delete(event.pointerId));
  listen("pointerleave", () => on().hover(null));
  listen("dblclick", (event) => on().doubleTap(pointOf(event)));
  listen("wheel", (event) => {
    event.preventDefault();
    const point = pointOf(event);
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : PIXELS_TO_A_LINE;
    const [across, down] = [event.deltaX * unit, event.deltaY * unit];
    if (event.shiftKey) on().move(point, { x: point.x, y: point.y - across - down }, 1);
    else if (Math.abs(across) > Math.abs(down)) on().move(point, { x: point.x - across, y: point.y }, 1);
    // A pinch on a trackpad comes as a wheel with Ctrl, in small steps.
    else on().move(point, point, 2 ** clamp(-down / (event.ctrlKey ? 70 : 240), -1, 1));
  });
  return () => listening.abort();
}
