import { expect, test } from "vitest";
import { finderOf, markParts } from "../src/lib/find";
import { scaled, settingText } from "../src/views/control/editors/numbers";
import { draftOf, policyLine } from "../src/views/control/editors/policy";
import { isSentence } from "../src/views/control/output";
import { extended, KEPT_LINES, linesOf } from "../src/views/log/output";

test("a search is plain text, and its matches are marked across the parts of a line", () => {
  const marked = (query: string, ...parts: string[]) =>
    markParts(parts, finderOf(query) ?? /$^/).map((pieces) =>
      pieces.map(({ text, isMatch }) => (isMatch ? `<${text}>` : text)).join(""),
    );
  expect(marked("AB", "xa", "", "bab", "y")).toEqual(["x<a>", "", "<b><ab>", "y"]);
  expect(marked("[0.]-", "a[0.]- a0-")).toEqual(["a<[0.]-> a0-"]);
  expect(marked("é😀", "İÉ😀")).toEqual(["İ<É😀>"]);
  expect(finderOf("")).toBeNull();
});

test("sentences wrap, and tables and arrays do not", () => {
  const lines = ["Added filter big: tensor > 9", "Softmax:0  float32", "array([1., 2.],", " [3., 4.]"];
  expect(lines.map(isSentence)).toEqual([true, false, false, false]);
});

test("settings are written as they would be typed", () => {
  expect([0.025, 4.9999997e-4, 0, 1234567].map(settingText)).toEqual(["0.025", "5e-4", "0", "1234567"]);
  expect([scaled("0.025", 0.1), scaled("1e-3", 0.5)]).toEqual(["0.0025", "5e-4"]);
});

test("a policy goes through the form unchanged, and what is typed stays in its words", () => {
  const policy = JSON.parse(
    '{"do": ["skip records", "pause", "rewind 100"], "retries": 2, "then": ["bundle weights", "stop"]}',
  );
  expect(policyLine("nan", draftOf(policy))).toBe(
    "policy set nan skip records, pause, rewind 100, at most 2 times, then bundle weights, stop",
  );
  const odd = { first: [{ kind: "pause", argument: "> x" }], retries: "", later: [] };
  expect(policyLine("a b", odd)).toBe('policy set "a b" "pause > x"');
});

test("a followed log takes an unfinished line once, and keeps its size", () => {
  const first = extended(undefined, { text: "a\n\ufffd[31mb", cursor: 2, continues: false });
  expect(linesOf(first)).toEqual(["a", "b"]);
  expect(extended(first, { text: "b", cursor: 2, continues: true })).toBe(first);
  expect(linesOf(extended(first, { text: "bc\n", cursor: 5, continues: true }))).toEqual(["a", "bc"]);
  expect(linesOf(extended(first, { text: "z\n", cursor: 9, continues: false }))).toEqual(["z"]);
  const full = extended(first, { text: "x\n".repeat(KEPT_LINES), cursor: 9, continues: true });
  expect([full.lines.length, full.dropped, full.lines[0]]).toEqual([KEPT_LINES, 1, "x"]);
});
