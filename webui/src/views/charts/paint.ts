// What every chart draws on its canvas. All is in CSS pixels.
import { formatCount } from "../../lib/format";
import type { Mark } from "./marks";
import { roundTicks } from "./scale";
import type { Range } from "./steps";

/** The part of the canvas inside the axes. */
export interface Box {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

export interface Surface extends Box {
  context: CanvasRenderingContext2D;
  x(step: number): number;
  /** A canvas cannot use CSS variables, so the design tokens are looked up at each drawing. */
  token(name: string): string;
}

const MARK_COLOURS = { incident: "--danger", warning: "--warning", change: "--text-dim" };
const LABEL_GAP = 6;

/** Sizes and clears the canvas. */
export function surfaceOf(canvas: HTMLCanvasElement, box: Box, range: Range): Surface | null {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const context = canvas.getContext("2d");
  if (context === null || box.right <= box.left) return null;
  const style = getComputedStyle(canvas);
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = `11px ${style.fontFamily}`;
  context.textBaseline = "middle";
  context.lineJoin = context.lineCap = "round";
  return {
    ...box,
    context,
    x: (step) => box.left + ((step - range.from) / (range.to - range.from)) * (box.right - box.left),
    token: (name) => style.getPropertyValue(name).trim(),
  };
}

export function write(
  surface: Surface,
  text: string,
  x: number,
  y: number,
  align: CanvasTextAlign,
  colour = "--text-dim",
) {
  surface.context.textAlign = align;
  surface.context.fillStyle = surface.token(colour);
  surface.context.fillText(text, x, y);
}

export function clipped({ context, left, top, right, bottom }: Surface, bleed: number, draw: () => void): void {
  context.save();
  context.beginPath();
  context.rect(left - bleed, top, right - left + 2 * bleed, bottom - top);
  context.clip();
  draw();
  context.restore();
}

export function drawStepAxis(surface: Surface, { from, to }: Range): void {
  const { context, left, top, right, bottom } = surface;
  const room = 50 + context.measureText(formatCount(to)).width;
  for (const step of roundTicks(from, to, Math.max(2, (right - left) / room), 1)) {
    const [x, text] = [Math.round(surface.x(step)), formatCount(step)];
    context.fillStyle = surface.token("--grid");
    context.fillRect(x, top, 1, bottom - top);
    const half = context.measureText(text).width / 2;
    write(surface, text, Math.min(x, context.canvas.clientWidth - half - 2), bottom + 12, "center");
  }
}

/** A dashed line for each, which the data then covers, and its label above where there is room. Incidents get that room first. */
export function drawMarks(surface: Surface, marks: readonly Mark[]): void {
  const { context, left, top, right, bottom } = surface;
  const labelled: [number, number][] = [];
  const lined = new Set<number>();
  for (const [kind, colour] of Object.entries(MARK_COLOURS)) {
    for (const { step, label } of marks.filter((mark) => mark.kind === kind)) {
      const x = Math.round(surface.x(step));
      if (lined.has(x)) continue;
      lined.add(x);
      context.fillStyle = surface.token(colour);
      for (let y = top - 5; y < bottom; y += 6) context.fillRect(x, y, 1, kind === "change" ? 2 : 4);
      const width = context.measureText(label).width;
      const start = Math.max(left, Math.min(x - width / 2, right + LABEL_GAP - width));
      if (labelled.some(([from, to]) => start < to + LABEL_GAP && start + width > from - LABEL_GAP)) continue;
      labelled.push([start, start + width]);
      write(surface, label, start, top - 11, "left", colour);
    }
  }
}
