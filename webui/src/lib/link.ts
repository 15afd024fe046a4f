export type ViewId = "incident" | "tensors" | "graph" | "source" | "charts" | "control" | "log";

/** What the page shows. All of it is in the address, and none of it is ever run. */
export interface Route {
  session: string | null;
  /** As written in the address, so it may name no view. */
  view: string | null;
  params: Readonly<Record<string, string>>;
}

/** null, undefined and "" each remove a parameter. */
export type ParamsPatch = Readonly<Record<string, string | number | null | undefined>>;

export interface RoutePatch {
  session?: string | null;
  view?: ViewId;
  params?: ParamsPatch;
}

export interface Link extends Route {
  token: string | null;
}

/** Reads `#token=TOKEN&session=ID&view=…`. The query is taken too, as some terminals and chat programs drop a fragment. */
export function parseLink(url: Pick<URL, "hash" | "search">): Link {
  const fields = [...new URLSearchParams(url.search), ...new URLSearchParams(url.hash.slice(1))];
  const {
    token = null,
    session = null,
    view = null,
    ...params
  } = Object.fromEntries(fields.filter(([, text]) => text));
  return { token, session, view, params };
}

/** Tensors' names and indices stay readable in it. */
export function fragmentOf({ session, view, params }: Route): string {
  const fields = Object.entries({ session, view, ...params }).filter((field): field is [string, string] => !!field[1]);
  return `#${String(new URLSearchParams(fields)).replace(/%(2F|3A|2C)/g, decodeURIComponent)}`;
}

/** Another session starts afresh, another view keeps only the stop, and within a view the parameters are merged. */
export function patched(from: Route, patch: RoutePatch): Route {
  const session = patch.session === undefined ? from.session : patch.session;
  const sameSession = session === from.session;
  const view = patch.view ?? (sameSession ? from.view : null);
  const kept = !sameSession ? {} : view === from.view ? from.params : { stop: from.params.stop };
  const fields = Object.entries({ ...kept, ...patch.params }).map(([name, value]) => [name, String(value ?? "")]);
  return { session, view, params: Object.fromEntries(fields.filter(([, text]) => text !== "")) };
}

/** The token in what a user pasted: a whole link, or the token alone. */
export function pastedToken(text: string): string {
  return /[#?&]token=([^&\s]+)/.exec(text)?.[1] ?? text.trim();
}
