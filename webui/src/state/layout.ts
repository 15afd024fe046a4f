import { signal } from "@preact/signals";
import { recall, remember } from "../lib/storage";

const phoneQuery = matchMedia("(max-width: 760px)");
export const isPhone = signal(phoneQuery.matches);
phoneQuery.addEventListener("change", (event) => {
  isPhone.value = event.matches;
});

function rememberedFlag(key: string, otherwise: boolean) {
  const stored = recall(key);
  const flag = signal(stored === null ? otherwise : stored === "true");
  flag.subscribe((value) => {
    if (value !== otherwise || recall(key) !== null) remember(key, String(value));
  });
  return flag;
}

export const railIsOpen = rememberedFlag("rail", true);
export const consoleIsOpen = rememberedFlag("console", !isPhone.peek());

/** Opens the drawer, for an answer that the user is waiting to read. */
export function showConsole(): void {
  consoleIsOpen.value = true;
}

/** Opens the drawer and puts the cursor in the prompt, after `text` if that is given. It runs nothing. */
export function focusConsole(text?: string): void {
  showConsole();
  requestAnimationFrame(() => {
    const prompt = document.querySelector<HTMLInputElement>('.drawer [aria-label="Command"]');
    prompt?.focus();
    if (!prompt || text === undefined) return;
    prompt.value = text;
    prompt.dispatchEvent(new Event("input", { bubbles: true }));
  });
}

export function toggleRail(): void {
  railIsOpen.value = !railIsOpen.value;
}

export function toggleConsole(): void {
  consoleIsOpen.value = !consoleIsOpen.value;
}
