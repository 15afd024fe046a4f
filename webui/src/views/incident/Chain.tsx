import { useState } from "preact/hooks";
import type { Element, Incident, Link } from "../../api/types";
import { HealthBar } from "../../components/Health";
import { formatCount, formatFloat, formatPlace, plural } from "../../lib/format";
import { nonFiniteCount, valueKinds } from "../../lib/tensors";
import { Card } from "./Card";
import { graphHref, sourceHref, tensorHref } from "./links";
import "./Chain.css";

const FOLD = { from: 9, head: 3, tail: 2 };

type Stop = number | undefined;

const keyOf = ({ tensor, index }: Element) => `${tensor} ${index}`;

/** From the last finite values, through the origin, to the damage. A long one shows its two ends. */
export function Chain({ incident: { chain, explanation }, stop }: { incident: Incident; stop: Stop }) {
  const [isOpen, setOpen] = useState(false);
  const [origin] = chain;
  if (origin === undefined) return null;

  const { leads = [], inputs = [], outline = [], element = null } = explanation ?? {};
  const causes = [...[...leads].reverse(), ...inputs].filter(
    (cause, at, all) => cause.tensor !== origin.tensor && all.findIndex((each) => keyOf(each) === keyOf(cause)) === at,
  );
  const told = new Set(outline);
  const links = isOpen || told.size === 0 ? chain : chain.filter((_, at) => at === 0 || told.has(at));
  const items = links.map((link, at) => (
    <LinkRow
      key={link.tensor}
      link={link}
      element={at === 0 ? element : null}
      part={at === 0 ? "origin" : at === links.length - 1 ? "damage" : null}
      stop={stop}
    />
  ));
  if (!isOpen && links.length >= FOLD.from) {
    const opener = (
      <li key="" class="chain-fold">
        <button type="button" class="link" onClick={() => setOpen(true)}>
          {formatCount(chain.length - FOLD.head - FOLD.tail)} more
        </button>
      </li>
    );
    items.splice(FOLD.head, links.length - FOLD.head - FOLD.tail, opener);
  }
  return (
    <Card
      title="How it spread"
      aside={stop !== undefined && <a href={graphHref(stop, origin.tensor)}>Show in the graph</a>}
    >
      <ol class="chain">
        {causes.map((cause) => (
          <CauseRow
            key={keyOf(cause)}
            cause={cause}
            isOperand={inputs.some(({ tensor }) => tensor === cause.tensor)}
            stop={stop}
          />
        ))}
        {items}
      </ol>
    </Card>
  );
}

function TensorName({ tensor, index = [], stop }: { tensor: string; index?: readonly number[]; stop: Stop }) {
  const name = <code>{tensor}</code>;
  return stop === undefined ? name : <a href={tensorHref(stop, tensor, index.join(","))}>{name}</a>;
}

function describe({ index, value }: Element): string {
  return `${index.length > 0 ? `[${index.join(", ")}] ` : ""}= ${formatFloat(value)}`;
}

function CauseRow({ cause, isOperand, stop }: { cause: Element; isOperand: boolean; stop: Stop }) {
  return (
    <li class="chain-cause">
      <span class="chain-name">
        <TensorName tensor={cause.tensor} index={cause.index} stop={stop} />
      </span>
      <code class="chain-values">{describe(cause)}</code>
      <span class="chain-detail">{cause.remark ?? (isOperand ? "an operand of the origin" : "led to it")}</span>
    </li>
  );
}

interface LinkProps {
  link: Link;
  element: Element | null;
  part: "origin" | "damage" | null;
  stop: Stop;
}

function LinkRow({ link: { tensor, op, file, line, summary }, element, part, stop }: LinkProps) {
  const bad = valueKinds(summary).filter(({ style }) => style === "nan" || style === "infinite");
  const isScalar = summary.count === 1;
  const hasFinite = nonFiniteCount(summary) < summary.count;
  return (
    <li class={part ? `chain-${part}` : undefined}>
      <span class="chain-name">
        <TensorName tensor={tensor} index={element?.index ?? []} stop={stop} />
        {part && <span class="badge danger">{part}</span>}
      </span>
      <span class="chain-values">
        <span class="flags">
          {bad.map(({ label, style, count }) => (
            <span key={label} class={`flag-${style}`}>
              {isScalar ? label : `${formatCount(count)} × ${label}`}
            </span>
          ))}
        </span>
        <HealthBar summary={summary} />
      </span>
      <span class="chain-detail">
        <span>{op}</span>
        {file !== null && (
          <a class="dim" href={sourceHref(stop, file, line)} title={file}>
            {formatPlace(file, line)}
          </a>
        )}
        {element && !isScalar && <span>{describe(element)}</span>}
        {!isScalar && (
          <span>
            {plural(summary.count, "value")}
            {hasFinite && `, finite from ${formatFloat(summary.min)} to ${formatFloat(summary.max)}`}
          </span>
        )}
      </span>
    </li>
  );
}
