import { expect, test } from "vitest";
import type { Outline, Session } from "../src/api/types";
import {
  formatAge,
  formatRate,
  matching,
  noteOf,
  orderAfterClick,
  parseOrder,
  sorted,
} from "../src/views/sessions/listing";
import { draw } from "../src/views/sessions/outline";
import { lineOfError, parseSpec } from "../src/views/sessions/starting";
import { incidentAt, session, stopAt } from "./samples";

const ids = (sessions: readonly Session[]) => sessions.map(({ id }) => id).join(" ");

test("NaN sorts as the worst loss, and an unknown one comes last in both directions", () => {
  const sessions = [
    session("none"),
    session("nan", { loss: "NaN" }),
    session("ten", { loss: 10 }),
    session("two", { loss: 2 }),
  ];
  expect(ids(sorted(sessions, parseOrder("loss")))).toBe("two ten nan none");
  expect(ids(sorted(sessions, parseOrder("-loss")))).toBe("nan ten two none");
});

test("names sort as people count, and an unknown order is that of attention", () => {
  const sessions = [session("run10"), session("Run9"), session("a")];
  expect(ids(sorted(sessions, parseOrder("name")))).toBe("a Run9 run10");
  expect(ids(sorted(sessions, parseOrder("constructor")))).toBe("run10 Run9 a");
});

test("a click sorts numbers from the largest, and another turns them round", () => {
  expect(orderAfterClick(parseOrder(), "step")).toBe("-step");
  expect(orderAfterClick(parseOrder("-step"), "step")).toBe("step");
  expect(orderAfterClick(parseOrder("step"), "state")).toBe("");
});

test("a search needs every word, and looks at hosts, labels and what went wrong", () => {
  const incident = { ...incidentAt(3), summary: "took the log of 0" };
  const sessions = [
    session("one", { host: "Node7", labels: { team: "vision" }, job_id: "slurm-12" }),
    session("two", { host: "node7", state: "paused", stop: stopAt(3, true), incident }),
  ];
  expect(ids(matching(sessions, " NODE7 "))).toBe("one two");
  expect(ids(matching(sessions, "node7 team=vision slurm-12"))).toBe("one");
  expect(ids(matching(sessions, "incident log"))).toBe("two");
  expect(noteOf(session("skipped", { incident })).tone).toBe("plain");
});

test("rates and ages read well at any size", () => {
  expect([72464, 12.345, 0.4].map(formatRate)).toEqual(["72,500/s", "12.3/s", "2.5 s/step"]);
  expect([-5, 119, 90000, 200000].map(formatAge)).toEqual(["just now", "1 min ago", "25 h ago", "2 days ago"]);
});

function outline(low: Outline["low"], high = low, faults: number[] = []): Outline {
  return { first_step: 0, span: 1, low, high, faults };
}

test("a sparkline reaches its extremes, breaks at a gap and marks a fault", () => {
  expect(draw(outline([1, 2, "NaN", 1], [3, 2, "NaN", 1], [2]), 30, 10)).toEqual({
    band: "M0.0 0.0L10.0 5.0L10.0 5.0L0.0 10.0ZM30.0 10.0L30.0 10.0Z",
    faults: [20],
  });
  expect(draw(outline([100, 10, 1]), 20, 10).band).toContain("L10.0 5.0");
  for (const losses of [[], [5], [0, 0], [-1e308, 1e308]])
    expect(draw(outline(losses), 9, 9).band).not.toMatch(/NaN|Inf/);
});

test("an error in a pasted spec is traced to its line, unless that is in doubt", () => {
  const text = '{\n"a": {"x": 1},\n"b" : {"x": 2}\n"c": 3}';
  let syntax = "";
  try {
    parseSpec(text);
  } catch (error) {
    syntax = (error as Error).message;
  }
  expect(lineOfError(text, syntax)).toBe(4);
  expect(lineOfError(text, 'the spec, at "b": it is wrong')).toBe(3);
  expect(lineOfError(text, 'the spec, at "x": it is wrong')).toBeNull();
  expect(parseSpec('\uFEFF{\r\n"version": 1}')).toEqual({ version: 1 });
  expect(() => parseSpec("[]")).toThrow("a JSON object");
});
