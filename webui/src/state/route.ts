// The address bar: it brings the token once, and always names what is on show.
import { batch, computed, signal } from "@preact/signals";
import { useMemo } from "preact/hooks";
import { fragmentOf, type ParamsPatch, parseLink, patched, type Route, type RoutePatch } from "../lib/link";
import { recall, remember } from "../lib/storage";

/** Browsers refuse a flood of changes to the history, which a drag would make. Safari allows 100 in 30 seconds. */
const AMEND_DELAY_MS = 350;

export const token = signal(recall("token"));
export const route = signal<Route>({ session: null, view: null, params: {} });

/** From the moment that a token is given until the first sessions have been seen. */
export const isArriving = signal(false);

let pendingWrite: ReturnType<typeof setTimeout> | undefined;

function addressOf(shown: Route): string {
  return location.pathname + fragmentOf(shown).replace(/^#$/, "");
}

function writeAddress(): void {
  clearTimeout(pendingWrite);
  pendingWrite = undefined;
  history.replaceState(null, "", addressOf(route.peek()));
}

/** Goes somewhere, so that Back returns. */
export function navigate(patch: RoutePatch): void {
  const next = patched(route.peek(), patch);
  if (addressOf(next) === addressOf(route.peek())) return;
  if (pendingWrite !== undefined) writeAddress();
  history.pushState(null, "", addressOf(next));
  route.value = next;
}

/** Goes somewhere in place of the present entry in the history. */
export function redirect(next: Route): void {
  route.value = next;
  writeAddress();
}

/** Changes parameters without adding to the history: for zooming and typing. */
export function amend(params: ParamsPatch): void {
  const next = patched(route.peek(), { params });
  if (addressOf(next) === addressOf(route.peek())) return;
  route.value = next;
  pendingWrite ??= setTimeout(writeAddress, AMEND_DELAY_MS);
}

/** The `href` of a link that does what `navigate(patch)` does. */
export function hrefOf(patch: RoutePatch): string {
  return fragmentOf(patched(route.value, patch));
}

/** The component is drawn again only when this parameter changes. */
export function useParam(name: string): string | undefined {
  return useMemo(() => computed(() => route.value.params[name]), [name]).value;
}

export function giveToken(given: string): void {
  isArriving.value = true;
  token.value = given;
}

/** Called once the server has taken the token, so that a wrong link cannot displace a good one. */
export function keepToken(): void {
  if (token.value !== null) remember("token", token.value);
}

function readAddress(): void {
  const { token: given, ...shown } = parseLink(location);
  batch(() => {
    if (given !== null) giveToken(given);
    // This also clears the token away, so that a copied address gives nobody access.
    redirect(shown);
  });
}

readAddress();
addEventListener("hashchange", readAddress);
// A click on a link leaves this entry of the history, which must be up to date by then.
addEventListener("click", () => pendingWrite !== undefined && writeAddress(), { capture: true });
