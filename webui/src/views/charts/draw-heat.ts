// How the heatmap of gradient norms is drawn.

import type { LayerChart } from "../../api/types";
import { cssColour, mixed, rgbOf } from "../../lib/colour";
import type { Heat } from "./heat";
import { clipped, type Surface, write } from "./paint";

export const RAMP = ["--heat-0", "--heat-1", "--heat-2", "--heat-3"];
const SHADES = 64;
const LABEL_HEIGHT = 14;
const NARROWEST = 2;
const HATCH = 6;

function shadesOf(surface: Surface): string[] {
  const stops = RAMP.map((name) => rgbOf(surface.token(name)));
  return Array.from({ length: SHADES }, (_, shade) => {
    const place = (shade / (SHADES - 1)) * (stops.length - 1);
    const [below, above] = [stops[Math.floor(place)], stops[Math.ceil(place)]];
    return below && above ? cssColour(mixed(below, above, place % 1)) : "";
  });
}

/** As NaN is in a health bar. */
function hatching({ context, token }: Surface): CanvasPattern | string {
  const tile = new OffscreenCanvas(HATCH, HATCH);
  const pen = tile.getContext("2d");
  if (pen === null) return token("--danger");
  pen.fillStyle = token("--danger");
  pen.fillRect(0, 0, HATCH, HATCH);
  pen.fillStyle = token("--surface");
  for (let x = 0; x < HATCH; x++) pen.fillRect(x, HATCH - 1 - x, 1, 1);
  return context.createPattern(tile, "repeat") ?? token("--danger");
}

/** Names differ most in their middle and at their end, so the start gives way. */
function shortened({ context }: Surface, text: string, room: number): string {
  if (context.measureText(text).width <= room) return text;
  let tail = text.slice(-Math.ceil(room / 3));
  while (tail && context.measureText(`…${tail}`).width > room) tail = tail.slice(1);
  return `…${tail}`;
}

export function drawHeat(surface: Surface, chart: LayerChart, { bands, share }: Heat): void {
  const { context, left, top, bottom } = surface;
  const shades = shadesOf(surface);
  const height = (bottom - top) / bands.length;
  const edges = chart.last_steps.map((last, column) => {
    const end = Math.min(Math.round(surface.x(last + 0.5)), Math.max(surface.right, surface.x(last)));
    return { start: Math.min(Math.round(surface.x((chart.first_steps[column] ?? last) - 0.5)), end - NARROWEST), end };
  });

  clipped(surface, 0, () => {
    const bad: { x: number; y: number; width: number }[] = [];
    bands.forEach((band, row) => {
      const y = Math.round(top + row * height);
      edges.forEach(({ start, end }, column) => {
        const norm = band.norms[column] ?? -1;
        if (norm < 0) return;
        if (!Number.isFinite(norm)) bad.push({ x: Math.max(start, left), y, width: end - Math.max(start, left) });
        context.fillStyle = shades[Math.round(share(band, norm) * (SHADES - 1))] ?? "";
        // A probe may measure only some steps, so a finite norm stands until the next.
        const until = Number.isFinite(norm) ? Math.max(end, edges[column + 1]?.start ?? end) : end;
        context.fillRect(start, y, until - start, Math.ceil(height));
      });
    });
    // Last, and wide enough to show the hatching, so that nothing covers them.
    context.fillStyle = hatching(surface);
    for (const { x, y, width } of bad) {
      const shown = Math.max(width, HATCH);
      context.fillRect(Math.min(x + (width - shown) / 2, surface.right - shown), y, shown, Math.ceil(height));
    }
  });

  const stride = Math.ceil(LABEL_HEIGHT / height);
  bands.forEach(({ label }, row) => {
    if (row % stride > 0) return;
    write(surface, shortened(surface, label, left - 20), left - 8, top + (row + 0.5) * height, "right");
  });
}
