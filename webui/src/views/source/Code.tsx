import type { Token } from "./highlight";
import "./Code.css";

/** Past this many tokens the rest of a line is plain, so that a minified file cannot make a million elements. */
const MOST_TOKENS = 400;

/** One highlighted line. Its text only ever becomes text nodes. */
export function Code({ tokens = [] }: { tokens: readonly Token[] | undefined }) {
  const rest = tokens.slice(MOST_TOKENS).map(({ text }) => text);
  return (
    <code class="code">
      {tokens.slice(0, MOST_TOKENS).map(({ text, kind }) => (kind ? <span class={`code-${kind}`}>{text}</span> : text))}
      {rest.join("")}
    </code>
  );
}
