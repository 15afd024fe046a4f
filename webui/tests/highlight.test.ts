import { expect, test } from "vitest";
import { highlight } from "../src/views/source/highlight";

function kinds(file: string, ...lines: string[]): string[] {
  return highlight(file, lines).flatMap((line) => line.flatMap(({ kind, text }) => (kind ? [`${kind} ${text}`] : [])));
}

test("JSON tells keys from values", () => {
  expect(kinds("A.JSON", '{"a\\"": "b", "c" : [1e-3, null]}')).toEqual([
    'key "a\\""',
    'string "b"',
    'key "c"',
    "number 1e-3",
    "keyword null",
  ]);
});

test("Python's strings span lines, and hide comments", () => {
  expect(kinds("a.py", 'def f1(x): """a', '# b""" # it\'s', "y = '#'")).toEqual([
    "keyword def",
    "call f1",
    'string """a',
    'string # b"""',
    "comment # it's",
    "string '#'",
  ]);
});

test("C's comments span lines, and may stay open", () => {
  expect(kinds("a.c", "#include <a.h>", "if (0x1Fu) /* a", "b")).toEqual([
    "keyword #include",
    "keyword if",
    "number 0x1Fu",
    "comment /* a",
    "comment b",
  ]);
});

test("whatever the text, the tokens give it back", () => {
  const pieces = ['"', "'", '"""', "\\", "/*", "*/", "//", "#", "\n", "if", "(", "1.", ":", " ", "é"];
  let seed = 1;
  const piece = () => {
    seed = (seed * 48271) % 2147483647;
    return pieces[seed % pieces.length];
  };
  for (let round = 0; round < 200; round++) {
    const lines = Array.from({ length: 30 }, piece).join("").split("\n");
    for (const file of ["a.json", "a.py", "a.c", "a.txt"]) {
      expect(highlight(file, lines).map((line) => line.map(({ text }) => text).join(""))).toEqual(lines);
    }
  }
});

test("a line as long as the largest file is taken", () => {
  for (const text of [`"${"a".repeat(1 << 20)}`, "a".repeat(1 << 20), "1".repeat(1 << 20)]) {
    expect(highlight("a.py", [text]).flat()).toHaveLength(1);
  }
});
