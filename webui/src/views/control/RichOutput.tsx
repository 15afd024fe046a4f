import { useMemo, useState } from "preact/hooks";
import type { RichText } from "../../api/types";
import { CommandLink } from "../../components/CommandLink";
import { formatCount } from "../../lib/format";
import "./RichOutput.css";

const PAGE_LINES = 1000;

/** A command's answer. Its spans are drawn as text, never as markup. */
export function RichOutput({ id, lines }: { id: string; lines: RichText }) {
  const [limit, setLimit] = useState(PAGE_LINES);
  // A running job redraws the page several times a second, and answers never change.
  const drawn = useMemo(() => lines.slice(0, limit).map((spans) => drawLine(id, spans)), [id, lines, limit]);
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

function drawLine(id: string, spans: RichText[number]) {
  return (
    <div>
      {spans.map(({ text, style, command }) => {
        const look = style ? `rich-${style}` : undefined;
        if (command === undefined) return look ? <span class={look}>{text}</span> : text;
        return (
          <CommandLink id={id} line={command} class={look}>
            {text}
          </CommandLink>
        );
      })}
    </div>
  );
}
