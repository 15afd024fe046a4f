// How any text becomes one word of a console line. It mirrors protocol/words.c, where a backslash escapes nothing.

const NEEDS_NO_QUOTES = /^[\w/:.][\w/:.-]*$/;

/** One word that is never taken for a flag or a redirection. Quoted parts that touch make one word. */
export function quote(text: string): string {
  if (NEEDS_NO_QUOTES.test(text)) return text;
  const parts = text.match(/"[^']*|[^"]+/g) ?? [""];
  return parts.map((part) => (part.startsWith('"') ? `'${part}'` : `"${part}"`)).join("");
}

/** The text of a word that `quote` or the server has made. */
export function unquote(word: string): string {
  return word.replace(/"[^"]*"|'[^']*'/g, (part) => part.slice(1, -1));
}

/** A console line in which each value is one word: command`pt ${name} -w ${file}`. */
export function command(literals: TemplateStringsArray, ...values: readonly (string | number)[]): string {
  const words = values.map((value) => (typeof value === "number" ? String(value) : quote(value)));
  return literals.map((literal, i) => literal + (words[i] ?? "")).join("");
}
