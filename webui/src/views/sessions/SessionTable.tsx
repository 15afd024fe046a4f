// biome-ignore-all lint/a11y/useSemanticElements: a list that draws only some rows cannot be a <table>
// biome-ignore-all lint/a11y/useFocusableInteractive: each header's button takes the focus
import { useState } from "preact/hooks";
import type { Session } from "../../api/types";
import { Icon } from "../../components/Icon";
import { VirtualList } from "../../components/VirtualList";
import { isPhone } from "../../state/layout";
import { amend } from "../../state/route";
import { useNow } from "../../state/use-now";
import { type Column, type Order, orderAfterClick } from "./listing";
import { SessionRow } from "./SessionRow";
import { useOutlines } from "./use-outlines";
import "./SessionTable.css";

const HEADINGS: readonly [Column, string][] = [
  ["state", "State"],
  ["name", "Session"],
  ["step", "Step"],
  ["rate", "Rate"],
  ["loss", "Loss"],
  ["host", "Host"],
  ["ranks", "Ranks"],
  ["pause", "Pause"],
  ["age", "Started"],
];

interface Props {
  sessions: readonly Session[];
  order: Order;
  onStop(session: Session): void;
  onDelete(session: Session): void;
}

export function SessionTable({ sessions, order, onStop, onDelete }: Props) {
  const [[first, end], setRange] = useState([0, 0]);
  const outlineOf = useOutlines(sessions.slice(first, end));
  const now = useNow(30);
  return (
    <VirtualList
      class="jobs"
      role="table"
      aria-label="Sessions"
      aria-rowcount={sessions.length + 1}
      count={sessions.length}
      rowHeight={isPhone.value ? 88 : 52}
      header={<Headings order={order} />}
      onRange={(from, to) => setRange([from, to])}
      onKeyDown={moveFocus}
    >
      {(index) => {
        const session = sessions[index];
        return (
          session && (
            <SessionRow
              key={session.id}
              session={session}
              index={index}
              outline={outlineOf(session.id)}
              now={now}
              onStop={() => onStop(session)}
              onDelete={() => onDelete(session)}
            />
          )
        );
      }}
    </VirtualList>
  );
}

function Headings({ order }: { order: Order }) {
  return (
    <div class="jobs-row jobs-headings" role="row" aria-rowindex={1}>
      {HEADINGS.map(([column, title]) => (
        <span
          key={column}
          role="columnheader"
          data-column={column}
          aria-sort={order.column !== column ? undefined : order.descending ? "descending" : "ascending"}
        >
          <button type="button" onClick={() => amend({ sort: orderAfterClick(order, column) })}>
            {title}
            {order.column === column && <Icon name={order.descending ? "down" : "up"} />}
          </button>
        </span>
      ))}
      <span role="columnheader" data-column="action">
        <span class="visually-hidden">Stop or delete</span>
      </span>
    </div>
  );
}

/** The arrow keys go from one row's link to the next. */
function moveFocus(event: KeyboardEvent & { currentTarget: HTMLElement }): void {
  if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
  const links = [...event.currentTarget.querySelectorAll("a")];
  const at = links.findIndex((link) => link.closest(".jobs-row")?.contains(document.activeElement));
  links[at + (event.key === "ArrowDown" ? 1 : -1)]?.focus();
  event.preventDefault();
}
