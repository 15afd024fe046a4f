import { describe, expect, test } from "vitest";
import type { GraphItem } from "../src/api/types";
import type { Point } from "../src/lib/geometry";
import { fitted, opening, showing, zoomed } from "../src/views/graph/camera";
import { draw, trace } from "../src/views/graph/drawing";
import { type Box, nearestTowards } from "../src/views/graph/geometry";
import { formatOpen, formatTime, type Picture, parseOpen } from "../src/views/graph/model";

function item(name: string, parent: number | null, open = false): GraphItem {
  const state = { health: "finite", nonfinite: 0, time_us: null, pending: 0, shape: null } as const;
  return { kind: open ? "scope" : "node", name, label: name, parent, open, nodes: 1, op: open ? null : "Op", ...state };
}

function pictureOf(items: GraphItem[], pairs: number[][]): Picture {
  const edges = pairs.map(([from = 0, to = 0]) => ({ from, to, control: false }));
  const marks = { path: [], origin: null, next: null, revealed: null, located: [] };
  return { stop: 1, nodes: items.length, items, edges, cut: false, ...marks };
}

function holds(box: Box, { x, y }: Point): boolean {
  return x > box.x && x < box.x + box.width && y > box.y && y < box.y + box.height;
}

function overlap(a: Box, b: Box): boolean {
  return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
}

describe("a drawing", () => {
  test.each([1, 2, 3, 4, 5])(
    "nests its boxes, and keeps boxes and wires off their siblings (seed %i)",
    async (seed) => {
      let state = seed;
      const below = (limit: number) => {
        state = (state * 48271) % 2147483647;
        return state % limit;
      };
      const items = [item("a/", null, true), item("b/", null, true), item("a/c/", 0, true)];
      for (let i = 0; i < 30; i++) items.push(item("n".repeat(1 + below(50)), [null, 0, 1, 2][i % 4] ?? null));
      const pairs = Array.from({ length: 40 }, () => [3 + below(30), 3 + below(30)]).filter(([a, b]) => a !== b);
      const drawing = await draw(pictureOf(items, pairs));

      drawing.boxes.forEach((box, i) => {
        const frame = drawing.boxes[items[i]?.parent ?? -1] ?? {
          x: -1,
          y: -1,
          width: drawing.width + 2,
          height: drawing.height + 2,
        };
        expect(holds(frame, box) && holds(frame, { x: box.x + box.width, y: box.y + box.height })).toBe(true);
        const siblings = drawing.boxes.filter((_, k) => k !== i && items[k]?.parent === items[i]?.parent);
        expect(siblings.filter((other) => overlap(box, other))).toEqual([]);
        const wires = [...drawing.wires.values()].filter(({ from }) => items[from]?.parent === items[i]?.parent);
        const inner = { x: box.x + 1, y: box.y + 1, width: box.width - 2, height: box.height - 2 };
        expect(wires.flatMap(({ points }) => points).filter((point) => holds(inner, point))).toEqual([]);
      });
    },
  );

  test("joins scopes with one wire, and traces an edge on to its nodes", async () => {
    const items = [item("a/", null, true), item("b/", null, true), item("a/x", 0), item("a/y", 0), item("b/z", 1)];
    const drawing = await draw(
      pictureOf(items, [
        [2, 4],
        [3, 4],
      ]),
    );
    expect([...drawing.wires.values()]).toMatchObject([{ from: 0, to: 1 }]);
    const [way, from, to] = [trace(drawing, 3, 4), drawing.boxes[3] as Box, drawing.boxes[4] as Box];
    expect(way[0]).toEqual({ x: from.x + from.width / 2, y: from.y + from.height });
    expect(way.at(-1)).toEqual({ x: to.x + to.width / 2, y: to.y });
  });

  test("has every edge of a scope that is too dense to route", async () => {
    const items = Array.from({ length: 64 }, (_, i) => item(`n${i}`, null));
    const pairs = items.flatMap((_, to) => Array.from({ length: to }, (_, from) => [from, to]));
    const { wires, boxes } = await draw(pictureOf(items, pairs));
    expect(wires.size).toBe(pairs.length);
    for (const { to, points } of wires.values()) expect(points.at(-1)?.y).toBe(boxes[to]?.y);
  });
});

describe("the camera", () => {
  const screen = { width: 800, height: 600 };

  test("zooms about a point, within limits", () => {
    expect(zoomed({ x: 10, y: 20, scale: 1 }, 2, { x: 110, y: 20 })).toEqual({ x: -90, y: 20, scale: 2 });
    expect(zoomed({ x: 0, y: 0, scale: 1 }, 100, { x: 0, y: 0 }).scale).toBe(2.5);
  });

  test("fits a large drawing, and does not enlarge a small one", () => {
    expect(fitted({ width: 100, height: 1104 }, screen)).toEqual({ x: 375, y: 24, scale: 0.5 });
    expect(fitted({ width: 100, height: 100 }, screen).scale).toBe(1);
  });

  test("opens on its subject, and leaves no side blank", () => {
    const corner = { x: 0, y: 3958, width: 100, height: 42 };
    expect(opening({ width: 4000, height: 4000 }, corner, screen)).toEqual({ x: 24, y: -2424, scale: 0.75 });
  });

  test("moves only as far as a box needs", () => {
    const camera = { x: 0, y: 0, scale: 1 };
    expect(showing(camera, { x: 100, y: 100, width: 50, height: 50 }, screen)).toEqual(camera);
    expect(showing(camera, { x: 100, y: 900, width: 50, height: 50 }, screen)).toEqual({ ...camera, y: -374 });
  });
});

test("the arrow keys keep to a row or a column", () => {
  const points = [
    { x: 0, y: 0 },
    { x: 200, y: 0 },
    { x: 20, y: 80 },
  ];
  const from = { x: 0, y: 0 };
  expect(nearestTowards(points, from, { x: 1, y: 0 })).toBe(1);
  expect(nearestTowards(points, from, { x: 0, y: 1 })).toBe(2);
  expect(nearestTowards(points, from, { x: 0, y: -1 })).toBeUndefined();
});

test.each([[[]], [["a/", "a/#0-31"]], [["x,y/", "100%/", "%2C/"]]])("the open scopes %j survive a link", (names) => {
  expect(parseOpen(formatOpen(names))).toEqual(names);
});

test("times have three digits and a unit", () => {
  expect([0.123, 999.7, 12345, 2.5e6].map(formatTime)).toEqual(["0.123 µs", "1 ms", "12.3 ms", "2.5 s"]);
});
