// The address bar: it brings the token once, and always names the session on show.
import { batch, signal } from "@preact/signals";
import { parseLink, sessionFragment } from "../lib/link";
import { recall, remember } from "../lib/storage";

export const token = signal(recall("token"));
export const selectedId = signal<string | null>(null);

/** Selects a session without adding to the browser's history. */
export function replaceSelection(id: string | null): void {
  history.replaceState(null, "", location.pathname + (id === null ? "" : sessionFragment(id)));
  selectedId.value = id;
}

function readAddress(): void {
  const link = parseLink(location);
  batch(() => {
    if (link.token !== null) token.value = link.token;
    // This also clears the token away, so that a copied address gives nobody access.
    replaceSelection(link.session);
  });
}

/** Called once the server has taken the token, so that a wrong link cannot displace a good one. */
export function keepToken(): void {
  if (token.value !== null) remember("token", token.value);
}

readAddress();
addEventListener("hashchange", readAddress);
