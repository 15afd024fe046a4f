import { expect, test } from "vitest";
import { command, quote, unquote } from "../src/lib/quote";

test.each([
  ["hidden/weights/Variable:0", "hidden/weights/Variable:0"],
  ["encoder.layer-0", "encoder.layer-0"],
  ["", '""'],
  ["-a", '"-a"'],
  ["a b", '"a b"'],
  ["x > out.txt", '"x > out.txt"'],
  ["$&\\", '"$&\\"'],
  ["it's", `"it's"`],
  [`say "it's"`, `"say "'"it'"'s"'"'`],
])("%s becomes the word %s", (text, word) => {
  expect(quote(text)).toBe(word);
  expect(unquote(word)).toBe(text);
});

test("each value of a line is one word, and a number stays a number", () => {
  expect(command`pt ${"a b[0]"} --stop ${-1}`).toBe('pt "a b[0]" --stop -1');
});
