import { signal } from "@preact/signals";

/** A window that moves to another screen, or is zoomed, needs its canvases drawn again with another number of pixels. */
export const pixelRatio = signal(devicePixelRatio);

function follow(): void {
  pixelRatio.value = devicePixelRatio;
  matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener("change", follow, { once: true });
}
follow();
