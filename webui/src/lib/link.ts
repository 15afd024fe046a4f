export interface Link {
  token: string | null;
  session: string | null;
}

/** Reads `#token=TOKEN&session=ID`. The query is taken too, as some terminals and chat programs drop a fragment. */
export function parseLink(url: Pick<URL, "hash" | "search">): Link {
  const fragment = new URLSearchParams(url.hash.slice(1));
  const query = new URLSearchParams(url.search);
  const field = (name: string) => fragment.get(name) || query.get(name) || null;
  return { token: field("token"), session: field("session") };
}

export function sessionFragment(id: string): string {
  return `#${new URLSearchParams({ session: id })}`;
}

/** The token in what a user pasted: a whole link, or the token alone. */
export function pastedToken(text: string): string {
  return /[#?&]token=([^&\s]+)/.exec(text)?.[1] ?? text.trim();
}
