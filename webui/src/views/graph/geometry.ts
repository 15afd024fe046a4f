import type { Point, Size } from "../../lib/geometry";

export interface Box extends Point, Size {}

export function centreOf(box: Box): Point {
  return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
}

/** An SVG path from the first point to the last, bent towards those between. */
export function curveThrough(points: readonly Point[]): string {
  const write = ({ x, y }: Point) => `${x.toFixed(1)} ${y.toFixed(1)}`;
  const parts = points.map((point, i) => {
    const next = points[i + 1];
    if (i === 0) return `M${write(point)}`;
    if (next === undefined) return i === 1 ? `L${write(point)}` : "";
    const end = i === points.length - 2 ? next : { x: (point.x + next.x) / 2, y: (point.y + next.y) / 2 };
    return `Q${write(point)} ${write(end)}`;
  });
  return parts.join("");
}

/** The position of the nearest point in a direction, which has length 1. A sideways distance counts double. */
export function nearestTowards(points: readonly Point[], from: Point, direction: Point): number | undefined {
  let best: { position: number; cost: number } | undefined;
  points.forEach((point, position) => {
    const [dx, dy] = [point.x - from.x, point.y - from.y];
    const ahead = dx * direction.x + dy * direction.y;
    const aside = Math.abs(dx * direction.y - dy * direction.x);
    // Rows are close together and boxes are wide, so moving along a row must keep to it.
    const cost = ahead + aside * (direction.y === 0 ? 8 : 2);
    if (ahead >= 1 && (best === undefined || cost < best.cost)) best = { position, cost };
  });
  return best?.position;
}
