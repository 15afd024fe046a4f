import type { GraphItem } from "../../api/types";
import { Icon } from "../../components/Icon";
import { type Drawing, HEAD_HEIGHT } from "./drawing";
import type { Box } from "./geometry";
import { type Colouring, captionOf, flagOf, formatTime, healthSentence, keyOf, type Picture } from "./model";
import "./Items.css";

/** The part of an item that is its button: the whole, or the title of an open scope. */
export function handleOf({ picture, boxes }: Drawing, position: number): Box | undefined {
  const box = boxes[position];
  return box && picture.items[position]?.open ? { ...box, height: HEAD_HEIGHT } : box;
}

function styleOf({ x, y, width, height }: Box) {
  return { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` };
}

/** The grounds of the open scopes, which lie under the wires. */
export function Frames({ drawing }: { drawing: Drawing }) {
  return (
    <>
      {drawing.boxes.map((box, i) => {
        const item = drawing.picture.items[i];
        return item?.open && <div key={keyOf(item)} class="graph-frame" style={styleOf(box)} />;
      })}
    </>
  );
}

function tagOf({ origin, next, path }: Picture, position: number): "origin" | "next" | "damage" | undefined {
  if (next?.item === position) return "next";
  if (origin?.item === position) return "origin";
  return path.at(-1) === position ? "damage" : undefined;
}

const TAG_WORDS = { origin: "origin of the fault", damage: "damaged by the fault", next: "computed next" };

interface Props {
  drawing: Drawing;
  colouring: Colouring;
  /** The one item that Tab reaches. The arrow keys reach the others. */
  current: number;
  onActivate(item: GraphItem): void;
}

export function Items({ drawing, colouring, current, onActivate }: Props) {
  const { picture } = drawing;
  const onPath = new Set(picture.path);
  const breakpoints = new Set(picture.located.map(({ item }) => item));
  const slowest = Math.max(0, ...picture.items.map((item) => (item.open ? 0 : (item.time_us ?? 0))));

  const button = (item: GraphItem, position: number, box: Box) => {
    const tag = tagOf(picture, position);
    const facts = [
      item.op ?? captionOf(item),
      colouring === "time" && item.time_us !== null ? formatTime(item.time_us) : healthSentence(item),
      tag ? TAG_WORDS[tag] : onPath.has(position) && "on the fault's path",
      breakpoints.has(position) && "breakpoint",
    ];
    const description = facts.filter(Boolean).join(", ");
    const timed = item.time_us === null ? "unknown" : "timed";
    return (
      <button
        key={keyOf(item)}
        type="button"
        class="graph-item"
        style={{ ...styleOf(box), "--heat": Math.sqrt((item.time_us ?? 0) / slowest) || 0 }}
        data-position={position}
        data-tone={colouring === "health" ? item.health : timed}
        data-fault={onPath.has(position) || undefined}
        data-next={tag === "next" || undefined}
        tabIndex={position === current ? 0 : -1}
        title={`${item.name}\n${description}`}
        aria-label={`${item.kind === "range" ? item.label : item.name}, ${description}`}
        aria-expanded={item.kind === "node" ? undefined : item.open}
        aria-current={picture.revealed?.item === position || undefined}
        onClick={() => onActivate(item)}
      >
        <span class="graph-label">
          {item.kind !== "node" && <Icon name={item.open ? "down" : "right"} />}
          <span>{item.label || item.name}</span>
        </span>
        {!item.open && <span class="graph-caption">{captionOf(item)}</span>}
        <span class="graph-flag">{flagOf(item, colouring)}</span>
        {tag && <span class={`graph-tag ${tag}`}>{tag}</span>}
        {breakpoints.has(position) && <span class="graph-breakpoint" />}
      </button>
    );
  };
  return (
    <>
      {picture.items.map((item, position) => {
        const box = handleOf(drawing, position);
        return box && button(item, position, box);
      })}
    </>
  );
}
