// Places the children of one scope in layers, with dagre.
import { Graph, layout } from "@dagrejs/dagre";
import type { Point, Size } from "../../lib/geometry";
import { type Box, centreOf } from "./geometry";

/** Positions among the children. */
export type Link = readonly [from: number, to: number];

export interface Arrangement extends Size {
  boxes: Box[];
  /** For each link. It is empty if the link was too dear to route. */
  routes: Point[][];
}

/** Dagre's time grows with the layers that links cross, which is at most their span among the children. */
const SPAN_BUDGET = 600;
const LAYER_GAP = 38;
const BEND = 15;
const REMEMBERED = 256;

const remembered = new Map<string, Arrangement>();

function affordable(links: readonly Link[]): Link[] {
  const span = ([from, to]: Link) => Math.abs(to - from);
  let spent = 0;
  return [...links]
    .sort((a, b) => span(a) - span(b))
    .filter((link) => {
      spent += span(link);
      return spent <= SPAN_BUDGET;
    });
}

/** Where a wire meets a box's top or bottom: towards the side that it comes from, so that arrowheads keep apart. */
function portOf(box: Box, towards: number): number {
  const middle = centreOf(box).x;
  return middle + (box.width / 2.5) * Math.tanh((towards - middle) / (2 * box.width));
}

/**
 * Dagre gives a point in the middle of each layer that a link crosses, and a line through those would cut across boxes.
 * This one runs straight down through each layer, and bends only in the gaps. `heights` are the layers', by their middles.
 */
function straighten(points: readonly Point[], from: Box, to: Box, heights: ReadonlyMap<number, number>): Point[] {
  const crossings = points.slice(1, -1).filter(({ y }) => heights.has(Math.round(y)));
  const through = ({ x, y }: Point) => {
    const half = (heights.get(Math.round(y)) ?? 0) / 2;
    return [-half - BEND, -half, half, half + BEND].map((dy) => ({ x, y: y + dy }));
  };
  const [start, end] = [centreOf(from), centreOf(to)];
  const first = { x: portOf(from, (crossings[0] ?? end).x), y: from.y + from.height };
  const last = { x: portOf(to, (crossings.at(-1) ?? start).x), y: to.y };
  return [
    first,
    ...through({ x: first.x, y: start.y }).filter(({ y }) => y > first.y + 1),
    ...crossings.flatMap(through),
    ...through({ x: last.x, y: end.y }).filter(({ y }) => y < last.y - 1),
    last,
  ];
}

function compute(sizes: readonly Size[], links: readonly Link[]): Arrangement {
  const graph = new Graph().setGraph({ nodesep: 20, edgesep: 10, ranksep: LAYER_GAP });
  for (const [i, size] of sizes.entries()) graph.setNode(String(i), { ...size });
  // A link that points backwards closes a cycle between scopes. Turned round, it leaves the order of execution as it is.
  const ends = ([from, to]: Link) => ({ v: String(Math.min(from, to)), w: String(Math.max(from, to)) });
  for (const link of affordable(links)) graph.setEdge(ends(link), {});
  layout(graph);

  const boxes = sizes.map((size, i) => {
    const { x, y } = graph.node(String(i));
    return { ...size, x: x - size.width / 2, y: y - size.height / 2 };
  });
  const heights = new Map<number, number>();
  for (const box of boxes) {
    const middle = Math.round(centreOf(box).y);
    heights.set(middle, Math.max(box.height, heights.get(middle) ?? 0));
  }
  const routes = links.map((link) => {
    const points: Point[] | undefined = graph.edge(ends(link))?.points;
    const [upper, lower] = [boxes[Math.min(...link)], boxes[Math.max(...link)]];
    const route = points && upper && lower ? straighten(points, upper, lower, heights) : [];
    return link[0] < link[1] ? route : route.reverse();
  });
  const corners = [...routes.flat(), ...boxes.map((box) => ({ x: box.x + box.width, y: box.y + box.height }))];
  const width = Math.max(0, ...corners.map(({ x }) => x));
  return { boxes, routes, width, height: Math.max(0, ...corners.map(({ y }) => y)) };
}

/** Scopes of one form, such as a model's repeated layers, share a result, and so does a scope from stop to stop. */
export function arrange(sizes: readonly Size[], links: readonly Link[]): Arrangement {
  const form = JSON.stringify([sizes, links]);
  const arrangement = remembered.get(form) ?? compute(sizes, links);
  if (remembered.size === REMEMBERED) remembered.clear();
  remembered.set(form, arrangement);
  return arrangement;
}
