import type { Signal } from "@preact/signals";
import { useRef } from "preact/hooks";
import { clamp, type Point } from "../../lib/geometry";
import { type Camera, zoomed } from "./camera";

/** A press that moves less is a click. */
const DRAG_PIXELS = 4;
const LINE_PIXELS = 16;

type On<Kind> = Kind & { currentTarget: HTMLElement };

function placeOf(event: On<MouseEvent>): Point {
  const { left, top } = event.currentTarget.getBoundingClientRect();
  return { x: event.clientX - left, y: event.clientY - top };
}

function distance(a: Point, b: Point): number {
  return Math.hypot(a.x - b.x, a.y - b.y);
}

/** Handlers by which a drag or the wheel pans, and a pinch or Ctrl with the wheel zooms. */
export function useGestures(camera: Signal<Camera>) {
  const pointers = useRef(new Map<number, Point>()).current;
  const pan = (dx: number, dy: number) => {
    camera.value = { ...camera.value, x: camera.value.x + dx, y: camera.value.y + dy };
  };
  const release = (event: PointerEvent) => void pointers.delete(event.pointerId);

  return {
    onPointerDown(event: On<PointerEvent>) {
      if (event.button === 0) pointers.set(event.pointerId, placeOf(event));
    },
    onPointerMove(event: On<PointerEvent>) {
      const [before, now] = [pointers.get(event.pointerId), placeOf(event)];
      if (before === undefined) return;
      if (!event.currentTarget.hasPointerCapture(event.pointerId)) {
        if (distance(before, now) < DRAG_PIXELS) return;
        // This also keeps the click that ends the drag from the box on which it began.
        event.currentTarget.setPointerCapture(event.pointerId);
      }
      const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
      if (other && distance(before, other) > 0) {
        const middle = { x: (before.x + other.x) / 2, y: (before.y + other.y) / 2 };
        camera.value = zoomed(camera.value, distance(now, other) / distance(before, other), middle);
      }
      pan((now.x - before.x) / pointers.size, (now.y - before.y) / pointers.size);
      pointers.set(event.pointerId, now);
    },
    onPointerUp: release,
    onPointerCancel: release,
    onPointerLeave: release,
    onWheel(event: On<WheelEvent>) {
      event.preventDefault();
      const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : LINE_PIXELS;
      if (!event.ctrlKey && !event.metaKey) return pan(-event.deltaX * unit, -event.deltaY * unit);
      // A touchpad's pinch sends many small turns, and a wheel a few large ones.
      const turn = clamp(event.deltaY * unit, -25, 25);
      camera.value = zoomed(camera.value, Math.exp(-turn / 100), placeOf(event));
    },
  };
}
