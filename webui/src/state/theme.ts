import { computed, signal } from "@preact/signals";
import { recall, remember } from "../lib/storage";

const systemQuery = matchMedia("(prefers-color-scheme: dark)");
const systemIsDark = signal(systemQuery.matches);
systemQuery.addEventListener("change", (event) => {
  systemIsDark.value = event.matches;
});

const choice = signal(recall("theme"));

/** The system's theme, until the user picks one. */
export const theme = computed(() => ((choice.value ? choice.value === "dark" : systemIsDark.value) ? "dark" : "light"));

theme.subscribe((name) => {
  document.documentElement.dataset.theme = name;
});

export function toggleTheme(): void {
  choice.value = theme.value === "dark" ? "light" : "dark";
  remember("theme", choice.value);
}
