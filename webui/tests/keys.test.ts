import { expect, test } from "vitest";
import { formatShortcut, matchesShortcut, worksWhileTyping } from "../src/lib/keys";

const plain = { ctrlKey: false, metaKey: false, altKey: false, shiftKey: false };

test.each([
  ["Mod+k", { key: "k", ctrlKey: true }, true],
  ["Mod+k", { key: "k", metaKey: true }, true],
  ["k", { key: "k", ctrlKey: true }, false],
  ["n", { key: "N" }, true],
  ["n", { key: "N", shiftKey: true }, false],
  ["F10", { key: "F10", shiftKey: true }, false],
  ["Shift+F10", { key: "F10", shiftKey: true }, true],
  ["?", { key: "?", shiftKey: true }, true],
  ["+", { key: "+", shiftKey: true }, true],
  ["[", { key: "[", altKey: true }, true],
  ["[", { key: "[", altKey: true, ctrlKey: true }, true],
  ["[", { key: "[", metaKey: true }, false],
  ["1", { key: "1", altKey: true }, false],
])("%s and %o: %s", (shortcut, stroke, expected) => {
  expect(matchesShortcut(shortcut, { ...plain, ...stroke })).toBe(expected);
});

test("a text field keeps the keys that type", () => {
  expect(["F8", "Mod+k", "f", "Shift+n", "?"].filter(worksWhileTyping)).toEqual(["F8", "Mod+k"]);
});

test("Mod is named for the platform", () => {
  expect([formatShortcut("Mod+k", true), formatShortcut("Mod++", false)]).toEqual(["⌘+K", "Ctrl++"]);
});
