// Shortcuts are written "F8", "Shift+F10", "Mod+k" or "?". Mod is Ctrl, or ⌘ on a Mac.

type Stroke = Pick<KeyboardEvent, "key" | "ctrlKey" | "metaKey" | "altKey" | "shiftKey">;

function parse(shortcut: string): { modifiers: string[]; key: string } {
  const parts = shortcut.split(/\+(?!$)/);
  return { key: parts.pop() ?? "", modifiers: parts };
}

export function matchesShortcut(shortcut: string, stroke: Stroke): boolean {
  const { modifiers, key } = parse(shortcut);
  // Which signs and digits need Shift depends on the keyboard's layout.
  const isSign = /^[^a-z]$/i.test(key);
  // And many layouts type signs with AltGr or Option.
  const isTypedWithAlt = stroke.altKey && !stroke.metaKey && /^[^a-z\d]$/i.test(key);
  if (isTypedWithAlt && modifiers.length === 0) return stroke.key === key;
  return (
    stroke.key.toLowerCase() === key.toLowerCase() &&
    (stroke.ctrlKey || stroke.metaKey) === modifiers.includes("Mod") &&
    stroke.altKey === modifiers.includes("Alt") &&
    (isSign || stroke.shiftKey === modifiers.includes("Shift"))
  );
}

/** Whether a text field has no use of its own for the shortcut. */
export function worksWhileTyping(shortcut: string): boolean {
  const { modifiers, key } = parse(shortcut);
  return modifiers.includes("Mod") || /^F\d+$/.test(key);
}

const KEY_NAMES: Record<string, string> = {
  ArrowUp: "↑",
  ArrowDown: "↓",
  ArrowLeft: "←",
  ArrowRight: "→",
  Escape: "Esc",
};

/** As it is printed on the keyboard. */
export function formatShortcut(shortcut: string, isMac = /Mac|iPhone|iPad/.test(navigator.platform)): string {
  const { modifiers, key } = parse(shortcut);
  const name = KEY_NAMES[key] ?? (key.length === 1 ? key.toUpperCase() : key);
  return [...modifiers.map((each) => (each === "Mod" ? (isMac ? "⌘" : "Ctrl") : each)), name].join("+");
}
