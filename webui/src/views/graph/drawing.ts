// Lays a picture out. Each open scope is arranged by itself, innermost first, and is then one box in its parent.
import type { GraphItem } from "../../api/types";
import type { Point, Size } from "../../lib/geometry";
import { type Arrangement, arrange, type Link } from "./arrange";
import { type Box, centreOf } from "./geometry";
import { captionOf, lineageOf, type Picture } from "./model";

export const HEAD_HEIGHT = 28;
const LEAF_HEIGHT = 42;
const PADDING = 14;
const CHARACTER_WIDTH = 7.3;
const MOST_CHARACTERS = 34;
const FLAG_CHARACTERS = 8;
const STUB = 14;
const SLICE_MS = 30;

/** It joins two children of one scope, and stands for every edge between what they hold. */
export interface Wire {
  from: number;
  to: number;
  control: boolean;
  points: Point[];
}

export interface Drawing extends Size {
  picture: Picture;
  /** For each item. */
  boxes: Box[];
  wires: Map<string, Wire>;
}

function textWidth(characters: number): number {
  return Math.ceil(Math.min(characters, MOST_CHARACTERS) * CHARACTER_WIDTH) + 2 * PADDING;
}

function sizeOf(item: GraphItem, inside: Size | undefined): Size {
  const title = item.label.length + (item.kind === "node" ? 0 : 2);
  if (inside === undefined) {
    return { width: textWidth(Math.max(title, captionOf(item).length * 0.8 + FLAG_CHARACTERS)), height: LEAF_HEIGHT };
  }
  const width = Math.max(inside.width + 2 * PADDING, textWidth(title + FLAG_CHARACTERS));
  return { width, height: HEAD_HEIGHT + inside.height + 2 * PADDING };
}

/** The siblings that hold the two items. */
function lift(items: readonly GraphItem[], from: number, to: number): Link {
  const [sources, targets] = [lineageOf(items, from).reverse(), lineageOf(items, to).reverse()];
  const parting = sources.findIndex((each, depth) => each !== targets[depth]);
  return [sources[parting] ?? from, targets[parting] ?? to];
}

function gatherWires({ items, edges }: Picture): Map<string, Wire> {
  const wires = new Map<string, Wire>();
  for (const edge of edges) {
    const [from, to] = lift(items, edge.from, edge.to);
    const key = String([from, to]);
    wires.set(key, { from, to, control: edge.control && (wires.get(key)?.control ?? true), points: [] });
  }
  return wires;
}

interface Scope {
  children: number[];
  wires: Wire[];
  arrangement?: Arrangement;
}

/** By the position of each open item, parents first. The whole graph is at null. */
function gatherScopes(items: readonly GraphItem[], wires: Iterable<Wire>): Map<number | null, Scope> {
  const scopes = new Map<number | null, Scope>([[null, { children: [], wires: [] }]]);
  items.forEach((item, position) => {
    scopes.get(item.parent)?.children.push(position);
    if (item.open) scopes.set(position, { children: [], wires: [] });
  });
  for (const wire of wires) scopes.get(items[wire.from]?.parent ?? null)?.wires.push(wire);
  return scopes;
}

/** It pauses between scopes, so that the page stays alive however many are open. */
export async function draw(picture: Picture): Promise<Drawing> {
  const { items } = picture;
  const wires = gatherWires(picture);
  const scopes = gatherScopes(items, wires.values());
  let sliceStart = performance.now();
  for (const scope of [...scopes.values()].reverse()) {
    const { children } = scope;
    scope.arrangement = arrange(
      children.flatMap((child) => (items[child] ? sizeOf(items[child], scopes.get(child)?.arrangement) : [])),
      scope.wires.map(({ from, to }) => [children.indexOf(from), children.indexOf(to)]),
    );
    if (performance.now() - sliceStart < SLICE_MS) continue;
    await new Promise((resolve) => setTimeout(resolve));
    sliceStart = performance.now();
  }

  const boxes: Box[] = [];
  for (const [position, { children, wires: inner, arrangement }] of scopes) {
    if (arrangement === undefined) continue;
    const frame = position === null ? undefined : boxes[position];
    const dx = frame ? frame.x + (frame.width - arrangement.width) / 2 : 0;
    const dy = frame ? frame.y + HEAD_HEIGHT + PADDING : 0;
    const move = <Placed extends Point>(each: Placed) => ({ ...each, x: each.x + dx, y: each.y + dy });
    for (const [i, box] of arrangement.boxes.entries()) boxes[children[i] ?? 0] = move(box);
    for (const [i, wire] of inner.entries()) {
      const route = arrangement.routes[i] ?? [];
      wire.points = route.length > 0 ? route.map(move) : direct(boxes[wire.from], boxes[wire.to]);
    }
  }
  const { width = 0, height = 0 } = scopes.get(null)?.arrangement ?? {};
  return { picture, boxes, wires, width, height };
}

/** The way out of a box's bottom (1) or top (-1). If other boxes of `frame` lie that way, it keeps to the frame's margin. */
function wayOut(box: Box | undefined, side: 1 | -1, frame = box): Point[] {
  if (!box || !frame) return [];
  const edgeOf = (each: Box) => centreOf(each).y + (side * each.height) / 2;
  const { x } = centreOf(box);
  const [y, end] = [edgeOf(box), edgeOf(frame)];
  const bend = y + side * STUB;
  const stub = [y, bend].map((each) => ({ x, y: each }));
  if (Math.abs(end - y) < HEAD_HEIGHT + LEAF_HEIGHT) return stub;
  const margin = x < centreOf(frame).x ? frame.x + PADDING / 2 : frame.x + frame.width - PADDING / 2;
  const beside = [bend, bend + side * STUB, end - side * STUB].map((each) => ({ x: margin, y: each }));
  return [...stub, ...beside];
}

function direct(from: Box | undefined, to: Box | undefined): Point[] {
  return [...wayOut(from, 1), ...wayOut(to, -1).reverse()];
}

/** The way from one item to another: along their wire, and on through the frames of the scopes that hold them. */
export function trace({ picture, boxes, wires }: Drawing, from: number, to: number): Point[] {
  const wire = wires.get(String(lift(picture.items, from, to)));
  if (wire === undefined) return direct(boxes[from], boxes[to]);
  const out = wire.from === from ? [] : wayOut(boxes[from], 1, boxes[wire.from]);
  const into = wire.to === to ? [] : wayOut(boxes[to], -1, boxes[wire.to]).reverse();
  // The wire's own first and last stretches are moved aside, to meet these.
  const between = wire.points.map(({ x, y }, i) => {
    if (i <= 1) return { x: out.at(-1)?.x ?? x, y };
    return { x: i >= wire.points.length - 2 ? (into[0]?.x ?? x) : x, y };
  });
  return [...out, ...between, ...into];
}
