import { describe, expect, test } from "vitest";
import type { Incident, Session } from "../src/api/types";
import { findMentions } from "../src/views/incident/mentions";
import { paint, pictureOf } from "../src/views/incident/picture";
import { remediesFor, repairLines } from "../src/views/incident/remedies";
import { isTokens, oneHotClass, parseVocabulary, runsOf } from "../src/views/incident/vocabulary";
import { incidentAt, session, stopAt } from "./samples";

const ALL = ["pause", "guard", "repair", "records", "snapshots"];

function heldAt(step: number, capabilities = ALL, incident = true): Session {
  return session("a", { state: "paused", capabilities, stop: { ...stopAt(step, true), incident } });
}

function fault(kind: string, records = 0, growingSince?: number): Incident {
  const trends =
    growingSince === undefined ? [] : [{ name: "", first_step: growingSince, first: 1, last_step: 0, last: 2 }];
  const texts = { text: "", cause: "", fix: "", last_op: null, source: null };
  return {
    ...incidentAt(500),
    records: Array.from({ length: records }, (_, row) => ({ row, file: null, record: row, line: null, number: row })),
    explanation: { ...texts, kind, element: null, inputs: [], leads: [], outline: [], trends },
  };
}

describe("the first remedy", () => {
  test.each([
    [fault("log_of_zero", 54), heldAt(500), "rewind to 400; scale_lr 0.1; continue"],
    [fault("divergence", 0, 250), heldAt(500), "rewind to 250; scale_lr 0.1; continue"],
    [fault("log_of_zero", 1), heldAt(500), "skip records; continue"],
    [fault("bad_input", 20), heldAt(500), "skip records; continue"],
    [fault("not_reproduced"), heldAt(500), "skip; continue"],
    [fault("divergence"), heldAt(500, ["pause", "guard", "repair"]), "skip; scale_lr 0.1; continue"],
    [fault("bad_input", 1), heldAt(500, ["pause", "guard"]), "skip; continue"],
    [fault("bad_input", 1), heldAt(500, ["pause", "guard", "repair"]), "skip; continue"],
    [fault("overflow"), heldAt(0), "skip; continue"],
    [fault("overflow"), heldAt(500, []), undefined],
  ])("suits the fault and what the job can do: %#", (incident, job, lines) => {
    expect(remediesFor(job, incident, null)[0]?.lines.join("; ")).toBe(lines);
  });

  test.each([
    ["loss_spike", "skip"],
    ["exploding_gradient", "rewind-slower"],
    ["plateau", "continue"],
  ])("for the rule %s is %s", (rule, id) => {
    const warning = { rule, step: 500, rank: 0, subject: null, value: null, limit: null, summary: "" };
    expect(remediesFor(heldAt(500, ALL, false), null, warning)[0]?.id).toBe(id);
  });
});

test("a repair of one's own is checked, and never commits a bad step", () => {
  const lines = (target: string | null, factor: string, resumes = true) =>
    repairLines(heldAt(9), { target, factor, resumes });
  expect(lines("3", "1", false)).toEqual(["rewind to 3"]);
  expect(lines(null, "1e-2")).toEqual(["skip", "scale_lr 0.01", "continue"]);
  for (const refused of [lines("10", "1"), lines("", "1"), lines("1.5", "1"), lines("1", ""), lines(null, "1")]) {
    expect(refused).toBeNull();
  }
});

test("a sentence's tensors are found whole, with their indexes", () => {
  const parts = findMentions("a/Log (f) and a/Log_1 took x(+:0[3, 4], a loss.", ["a/Log:0", "x(+:0", "loss:0"]);
  expect(parts.filter(({ tensor }) => tensor)).toEqual([
    { text: "a/Log", tensor: "a/Log:0" },
    { text: "x(+:0[3, 4]", tensor: "x(+:0", at: "3,4" },
  ]);
});

test("images are known by their shape, with the channels first or last", () => {
  const of = (shape: number[], dtype = "float32") => pictureOf({ shape, shown: shape, dtype });
  expect(of([784])).toMatchObject({ width: 28, height: 28, channels: 1 });
  expect(of([8, 16, 3])).toMatchObject({ width: 16, strides: [48, 3, 1] });
  expect(of([3, 8, 16])).toMatchObject({ width: 16, strides: [16, 1, 128] });
  expect([of([1024]), of([4, 4]), of([]), of([28, 28], "int64")]).toEqual([null, null, null, null]);
});

test("a picture spans the finite range, and lists the pixels that are not finite", () => {
  const { pixels, bad } = paint([-2, Infinity, 6], { width: 3, height: 1, channels: 1, strides: [3, 1, 1], aspect: 3 });
  expect([pixels[0], pixels[8]]).toEqual([0, 255]);
  expect(bad).toEqual([{ x: 1, y: 0 }]);
});

test("a vocabulary reads the same from each kind of file", () => {
  const tokenizer = { model: { vocab: [["[PAD]", 0]] }, added_tokens: [{ id: 1, content: "é" }] };
  for (const [name, text] of [
    ["vocab.txt", "[PAD]\né"],
    ["vocab.txt", "\uFEFF[PAD]\r\né\r\n"],
    ["VOCAB.JSON", '\uFEFF{"é": 1, "[PAD]": 0}'],
    ["tokenizer.json", JSON.stringify(tokenizer)],
  ] as const) {
    expect(Object.fromEntries(parseVocabulary(name, text))).toEqual({ 0: "[PAD]", 1: "é" });
  }
  expect(() => parseVocabulary("config.json", '{"a": "b"}')).toThrow("no words");
});

test("masks are not tokens, and padding folds", () => {
  expect([isTokens("int32", [4], [1, 1, 0, 0]), isTokens("int64", [4], [101, 7, 102, 0])]).toEqual([false, true]);
  expect([oneHotClass([0, 0, 1]), oneHotClass([1, 0, 1])]).toEqual([2, null]);
  expect(runsOf([7, 7, 0, 0, 0, 0, 0, 0]).map(({ count }) => count)).toEqual([1, 1, 6]);
});
