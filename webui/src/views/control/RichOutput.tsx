import { useMemo, useState } from "preact/hooks";
import type { RichText } from "../../api/types";
import { CommandLink } from "../../components/CommandLink";
import { drawPieces } from "../../components/Marked";
import { markParts } from "../../lib/find";
import { formatCount } from "../../lib/format";
import { isSentence, textOf } from "./output";
import "./RichOutput.css";

const PAGE_LINES = 1000;

/** A command's answer. Its spans are drawn as text, never as markup. */
export function RichOutput({ id, lines, finder }: { id: string; lines: RichText; finder: RegExp | null }) {
  const [limit, setLimit] = useState(PAGE_LINES);
  // A running job redraws the page several times a second, and answers never change.
  const drawn = useMemo(
    () => lines.slice(0, limit).map((spans) => drawLine(id, spans, finder)),
    [id, lines, limit, finder],
  );
  return (
    <>
      <div class="rich">{drawn}</div>
      {lines.length > limit && (
        <button type="button" class="link" onClick={() => setLimit(2 * limit)}>
          Show more ({formatCount(lines.length - limit)} lines left)
        </button>
      )}
    </>
  );
}

function drawLine(id: string, spans: RichText[number], finder: RegExp | null) {
  const texts = spans.map((span) => span.text);
  const marked = finder && markParts(texts, finder);
  return (
    <div class={isSentence(textOf(spans)) ? "rich-sentence" : undefined}>
      {spans.map(({ text, style, command }, place) => {
        const look = style ? `rich-${style}` : undefined;
        const content = marked ? drawPieces(marked[place]) : text;
        if (command === undefined) return look ? <span class={look}>{content}</span> : content;
        return (
          <CommandLink id={id} line={command} class={look}>
            {content}
          </CommandLink>
        );
      })}
    </div>
  );
}
