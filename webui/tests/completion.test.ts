import { expect, test } from "vitest";
import { applyCompletion, byteLength, commandOf } from "../src/lib/completion";

function completed(typed: string, word: string, candidates: string[], more = false): string {
  return applyCompletion(typed, { start: byteLength(typed) - byteLength(word), candidates, more });
}

test("a command or a flag is ended with a space, and a tensor is left open for a slice", () => {
  expect(completed("print_t", "print_t", ["print_tensor"])).toBe("print_tensor ");
  expect(completed("pt --al", "--al", ["--all"])).toBe("pt --all ");
  expect(completed("pt Soft", "Soft", ["Softmax:0"])).toBe("pt Softmax:0");
});

test("several candidates add what they share, and never take away", () => {
  expect(completed("pt h", "h", ["hidden/a:0", "hidden/b:0"])).toBe("pt hidden/");
  expect(completed("pt a", "a", ["'a b:0'", "ab:0"])).toBe("pt a");
  expect(completed("pt h", "h", ["hidden/a:0", "hidden/b:0"], true)).toBe("pt h");
  expect(completed("pt zz", "zz", [])).toBe("pt zz");
});

test("positions are in bytes, and no character is cut in half", () => {
  expect(completed("eval `é😀:0` + `", "", ["w😀:0`", "w😁:0`"])).toBe("eval `é😀:0` + `w");
});

test("a line is known by its alias and its sub-command", () => {
  const commands = [["break", "b"], ["break if"]].map(([name = "", ...aliases]) => ({
    name,
    aliases,
    summary: "",
    usage: "",
  }));
  const names = ["b Softmax", " b  if x", "break", "brea", ""].map((line) => commandOf(line, commands)?.name);
  expect(names).toEqual(["break", "break if", "break", undefined, undefined]);
});
