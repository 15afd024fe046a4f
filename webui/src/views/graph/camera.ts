// Which part of the drawing is on the screen. A point p of the drawing shows at (x, y) + scale * p.
import { clamp, type Point, type Size } from "../../lib/geometry";
import { type Box, centreOf } from "./geometry";

export interface Camera extends Point {
  scale: number;
}

const LEAST_SCALE = 0.02;
const MOST_SCALE = 2.5;
const MARGIN = 24;
/** Labels can still be read at this scale. */
const READABLE = 0.75;

export function zoomed(camera: Camera, factor: number, fixed: Point): Camera {
  const scale = clamp(camera.scale * factor, LEAST_SCALE, MOST_SCALE);
  const ratio = scale / camera.scale;
  return { scale, x: fixed.x - (fixed.x - camera.x) * ratio, y: fixed.y - (fixed.y - camera.y) * ratio };
}

function centredOn(box: Box, scale: number, screen: Size): Camera {
  const centre = centreOf(box);
  return { scale, x: screen.width / 2 - centre.x * scale, y: screen.height / 2 - centre.y * scale };
}

export function fitted({ width, height }: Size, screen: Size): Camera {
  const scale = Math.min(1, (screen.width - 2 * MARGIN) / width, (screen.height - 2 * MARGIN) / height);
  return centredOn({ x: 0, y: 0, width, height }, Math.max(LEAST_SCALE, scale), screen);
}

/** Moves no further than it must. Of a box that is larger than the screen, it shows the top, or the middle from side to side. */
export function showing(camera: Camera, box: Box, screen: Size): Camera {
  const { scale } = camera;
  const within = (offset: number, start: number, length: number, room: number) =>
    Math.max(MARGIN - start * scale, Math.min(offset, room - MARGIN - (start + length) * scale));
  const isWide = box.width * scale > screen.width - 2 * MARGIN;
  const x = isWide ? centredOn(box, scale, screen).x : within(camera.x, box.x, box.width, screen.width);
  return { scale, x, y: within(camera.y, box.y, box.height, screen.height) };
}

/** Near enough to read the box. It is brought to the middle unless it is in sight already. */
export function reading(camera: Camera, box: Box, screen: Size): Camera {
  const { x, y } = showing(camera, box, screen);
  if (camera.scale >= READABLE && Math.hypot(x - camera.x, y - camera.y) < box.width) return { ...camera, x, y };
  return centredOn(box, Math.max(camera.scale, READABLE), screen);
}

/** The whole drawing if that can be read, or else the part that matters, or else its top. */
export function opening(drawing: Size, subject: Box | undefined, screen: Size): Camera {
  const whole = fitted(drawing, screen);
  if (whole.scale >= READABLE) return whole;
  const all = { x: 0, y: 0, width: drawing.width, height: drawing.height };
  const top = showing(centredOn(all, READABLE, screen), all, screen);
  if (subject === undefined) return top;
  // No side is left blank while another is cut off.
  const filling = (offset: number, length: number, room: number) => {
    const spare = room - length * READABLE;
    return spare > 0 ? spare / 2 : Math.max(spare - MARGIN, Math.min(offset, MARGIN));
  };
  const { x, y } = centredOn(subject, READABLE, screen);
  return { scale: READABLE, x: filling(x, drawing.width, screen.width), y: filling(y, drawing.height, screen.height) };
}
