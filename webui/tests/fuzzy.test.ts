import { expect, test } from "vitest";
import { fuzzyMatch, runsOf } from "../src/lib/fuzzy";

function ranked(query: string, texts: string[]): string[] {
  const cost = (text: string) => fuzzyMatch(query, text)?.cost ?? Infinity;
  return texts.filter((text) => cost(text) < Infinity).sort((a, b) => cost(a) - cost(b));
}

test("the start of a word beats its middle, which beats scattered letters, and short beats long", () => {
  const texts = ["loss/grad", "analog", "gradients/cross_entropy/Log:0", "cross_entropy/Log:0", "Softmax"];
  expect(ranked("log", texts)).toEqual(["cross_entropy/Log:0", "gradients/cross_entropy/Log:0", "analog", "loss/grad"]);
});

test("words match in any order and case, and signs are only text", () => {
  expect(ranked("WEIGHT 11", ["layer.1/weight", "layer.11/weight", "layer.11/bias"])).toEqual(["layer.11/weight"]);
  expect(ranked(".*", ["abc", "a.*c"])).toEqual(["a.*c"]);
});

test("the marks fall on what matched, after letters whose lower case is longer", () => {
  const text = "İİ catalog/Log";
  expect(runsOf(text, fuzzyMatch("log", text)?.places ?? new Set())).toEqual([
    { text: "İİ catalog/", matched: false },
    { text: "Log", matched: true },
  ]);
});
