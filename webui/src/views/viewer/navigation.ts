// What keys and gestures do to the camera and the mark, both of which live in the address.

import { clamp, type Point, type Size } from "../../lib/geometry";
import { amend, route } from "../../state/route";
import {
  type Camera,
  cameraOf,
  FIT,
  type Frame,
  formatCamera,
  frameOf,
  isFitted,
  moved,
  parseCamera,
  pointOf,
  revealing,
  visibleCells,
} from "./camera";
import { type Cell, cellOf, type Index, indexOf, type Plane, parseIndex } from "./plane";

export class Navigation {
  constructor(
    private readonly plane: Plane,
    private readonly room: Size,
  ) {}

  /** From the address as it is now, because events come faster than the page is drawn. */
  get frame(): Frame {
    return frameOf(parseCamera(route.peek().params.zoom, this.marked), this.plane, this.room);
  }

  private get marked(): Cell | null {
    const index = parseIndex(route.peek().params.at, this.plane.shape);
    return index && cellOf(this.plane, index);
  }

  /** "fit" is kept as such, so that it still fits on another screen. */
  private zoomOf(camera: Camera): string {
    const frame = frameOf(camera, this.plane, this.room);
    return formatCamera(isFitted(frame) ? FIT : cameraOf(frame));
  }

  look(camera: Camera): void {
    amend({ zoom: this.zoomOf(camera) });
  }

  move(from: Point, to: Point, factor: number): void {
    this.look(moved(this.frame, from, to, factor));
  }

  /** About the mark if that is in sight, and else about the middle. */
  zoom(factor: number): void {
    const { frame, marked } = this;
    const mark = marked && pointOf(frame, { row: marked.row + 0.5, column: marked.column + 0.5 });
    const inSight = mark !== null && mark.x >= 0 && mark.y >= 0 && mark.x <= frame.width && mark.y <= frame.height;
    const about = inSight ? mark : { x: frame.width / 2, y: frame.height / 2 };
    this.move(about, about, factor);
  }

  mark(index: Index, camera = cameraOf(this.frame)): void {
    amend({ at: String(index), slice: null, zoom: this.zoomOf(camera) });
  }

  /** Returns whether the key means anything here. They are those of a spreadsheet. */
  press({ key, ctrlKey, metaKey, altKey, shiftKey }: KeyboardEvent): boolean {
    const { frame, marked, plane } = this;
    if (key === "Escape" && marked !== null) {
      const slice = plane.origin.some(Boolean) ? String(plane.origin) : null;
      amend({ at: null, slice, zoom: this.zoomOf(cameraOf(frame)) });
      return true;
    }
    const far = ctrlKey || metaKey;
    const stride = far ? Infinity : shiftKey ? 10 : 1;
    const page = Math.max(1, Math.floor(frame.height / frame.cellHeight));
    const moves: Record<string, [number, number]> = {
      ArrowUp: [-stride, 0],
      ArrowDown: [stride, 0],
      ArrowLeft: [0, -stride],
      ArrowRight: [0, stride],
      PageUp: [-page, 0],
      PageDown: [page, 0],
      Home: [far ? -Infinity : 0, -Infinity],
      End: [far ? Infinity : 0, Infinity],
    };
    const move = moves[key];
    if (move === undefined || altKey) return false;
    const from = marked ?? visibleCells(frame)[0];
    // With no mark yet, a plain arrow only puts it in the corner.
    const [down, across] = marked === null && key.startsWith("Arrow") && stride === 1 ? [0, 0] : move;
    const to = {
      row: clamp(from.row + down, 0, plane.rows - 1),
      column: clamp(from.column + across, 0, plane.columns - 1),
    };
    this.mark(indexOf(plane, to), revealing(frame, to));
    return true;
  }
}
