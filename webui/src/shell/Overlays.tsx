import { signal } from "@preact/signals";
import type { Session } from "../api/types";
import { useActions } from "../state/actions";
import { Palette } from "./palette/Palette";
import { Shortcuts } from "./Shortcuts";

type Overlay = "palette" | "shortcuts";

const overlay = signal<Overlay | null>(null);

export function openOverlay(which: Overlay): void {
  overlay.value = which;
}

function close(): void {
  overlay.value = null;
}

export function Overlays({ session }: { session?: Session }) {
  useActions([
    { id: "palette", group: "Page", title: "Find anything", keys: ["Mod+k"], run: () => openOverlay("palette") },
    { id: "shortcuts", group: "Page", title: "Keyboard shortcuts", keys: ["?"], run: () => openOverlay("shortcuts") },
  ]);
  if (overlay.value === "palette") return <Palette session={session} onClose={close} />;
  return overlay.value === "shortcuts" ? <Shortcuts onClose={close} /> : null;
}
