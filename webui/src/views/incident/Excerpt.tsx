import type { Incident } from "../../api/types";
import { Loading } from "../../components/States";
import { formatPlace } from "../../lib/format";
import { Code } from "../source/Code";
import { highlight, type Token } from "../source/highlight";
import { useSource } from "../source/use-source";
import { Card } from "./Card";
import { sourceHref } from "./links";

const CONTEXT = { before: 3, after: 2 };

interface Row {
  line: number;
  tokens: Token[];
}

/** Takes off the indentation that all share, which a phone has no room for. */
function dedent(rows: Row[]): Row[] {
  const indents = rows.map(({ tokens }) =>
    tokens
      .map(({ text }) => text)
      .join("")
      .search(/\S/),
  );
  const shared = Math.min(...indents.filter((indent) => indent >= 0));
  return rows.map(({ line, tokens }) => ({
    line,
    tokens: tokens.map((token, at) => (at === 0 ? { ...token, text: token.text.slice(shared) } : token)),
  }));
}

/** The origin's line among its neighbours. Without the file, it falls back on the line that the incident quotes. */
export function Excerpt({ id, incident, stop }: { id: string; incident: Incident; stop: number | undefined }) {
  const { file, line: origin, explanation } = incident;
  const query = useSource(id, stop, origin === null ? null : file, true);
  if (file === null || origin === null) return null;

  const source = query.previous;
  let rows: Row[] = (source?.lines ?? []).flatMap(({ line }, at) =>
    line >= origin - CONTEXT.before && line <= origin + CONTEXT.after
      ? [{ line, tokens: source?.tokens[at] ?? [] }]
      : [],
  );
  if (rows.every(({ tokens }) => tokens.length === 0)) {
    rows = explanation?.source ? [{ line: origin, tokens: highlight(file, [explanation.source]).flat() }] : [];
  }
  rows = dedent(rows);
  const problem = source?.problem ?? (query.status === "error" && rows.length === 0 ? query.error : null);
  return (
    <Card
      title="Where"
      aside={
        <a href={sourceHref(stop, file, origin)} title={file}>
          Open {formatPlace(file, null)}
        </a>
      }
    >
      {rows.length === 0 && query.status === "loading" && <Loading />}
      {rows.length > 0 && (
        <ol class="excerpt">
          {rows.map(({ line, tokens }) => (
            <li key={line} aria-current={line === origin}>
              <span class="excerpt-number">{line}</span>
              <Code tokens={tokens} />
            </li>
          ))}
        </ol>
      )}
      {problem && <p class="incident-note">Note: {problem}.</p>}
    </Card>
  );
}
