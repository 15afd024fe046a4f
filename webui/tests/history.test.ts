import { expect, test, vi } from "vitest";
import { CommandHistory } from "../src/lib/history";

function historyOf(...lines: string[]): CommandHistory {
  const history = new CommandHistory();
  for (const line of lines) history.add(line);
  return history;
}

test("the arrows stop at the oldest line, and come back to the one being typed", () => {
  const history = historyOf("run", "lt");
  let text = "pt Soft";
  const seen = ([-1, -1, -1, 1, 1, 1] as const).map((direction) => {
    text = history.move(direction, text);
    return text;
  });
  expect(seen).toEqual(["lt", "run", "run", "lt", "pt Soft", "pt Soft"]);
});

test("tabs add to one stored history, which holds each line once", () => {
  const stored = new Map<string, string>();
  vi.stubGlobal("localStorage", {
    getItem: (key: string) => stored.get(key) ?? null,
    setItem: stored.set.bind(stored),
  });
  const firstTab = historyOf("run");
  historyOf("lt");
  firstTab.add("run");
  expect(stored.get("trainstop.history")).toBe("lt\nrun");
});

test("a search finds lines in any case, newest first, and the newest with the same start is suggested", () => {
  vi.unstubAllGlobals();
  const history = historyOf("pt Softmax:0", "lt", "ni softmax", "pt Log:0");
  expect(history.search("SOFT")).toEqual(["ni softmax", "pt Softmax:0"]);
  expect(["pt ", "pt S", "", "x"].map((typed) => history.suggest(typed))).toEqual(["Log:0", "oftmax:0", "", ""]);
});
