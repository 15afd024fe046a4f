// biome-ignore-all lint/a11y/useKeyWithClickEvents: the grid takes the keys for its rows
// biome-ignore-all lint/a11y/useSemanticElements: a table cannot be drawn a few rows at a time
// biome-ignore-all lint/a11y/useFocusableInteractive: the grid has the focus, and names its active row
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { TensorRow } from "../../api/types";
import { Icon } from "../../components/Icon";
import { VirtualList } from "../../components/VirtualList";
import { isPhone } from "../../state/layout";
import { amend, hrefOf, navigate, route } from "../../state/route";
import { type Arrangement, COLUMNS, choosing, nextSort } from "./arrangement";
import { type Folding, withScope } from "./folding";
import { RowCells } from "./RowCells";
import { type Rows, rowAt } from "./use-rows";

interface Props {
  rows: Rows;
  /** False while `rows` are those of an earlier question. */
  isCurrent: boolean;
  arrangement: Arrangement;
  chosen: string | undefined;
  folding: Folding;
  fold(folding: Folding): void;
  onRange(first: number, end: number): void;
}

/** The rows, with one stop for the Tab key and a cursor for the arrows. */
export function TensorGrid({ rows, isCurrent, arrangement, chosen, folding, fold, onRange }: Props) {
  const gridId = useId();
  const grid = () => document.getElementById(gridId);
  const rowHeight = isPhone.value ? 36 : 24;
  const [wanted, setCursor] = useState(0);
  const cursor = Math.min(wanted, rows.row_count - 1);
  const [drawn, setDrawn] = useState({ first: 0, end: 0 });
  const { search, only, sort, descending, tree } = arrangement;

  // biome-ignore lint/correctness/useExhaustiveDependencies: another filter or order starts at the top
  useLayoutEffect(() => {
    setCursor(0);
    grid()?.scrollTo({ top: 0 });
  }, [search, only, sort, descending, tree]);

  const followed = useRef("");
  useLayoutEffect(() => {
    const choice = `${tree} ${chosen}`;
    if (!isCurrent || followed.current === choice) return;
    followed.current = choice;
    if (rows.located !== null) setCursor(rows.located);
  });

  const choice = (name: string) => ({ params: name === chosen ? {} : choosing(route.value.params, arrangement, name) });

  function activate({ tensor, scope }: TensorRow): void {
    if (scope) fold(withScope(folding, scope.path, !scope.open));
    if (tensor) navigate(choice(tensor.name));
  }

  function onClick(event: MouseEvent, index: number, row: TensorRow): void {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    grid()?.focus();
    setCursor(index);
    activate(row);
  }

  function onKeyDown(event: KeyboardEvent & { currentTarget: HTMLElement }): void {
    if (event.target !== event.currentTarget || event.altKey || event.ctrlKey || event.metaKey) return;
    const row = rowAt(rows, cursor);
    const page = Math.max(1, Math.floor(event.currentTarget.clientHeight / rowHeight) - 2);
    const move = (index: number) => setCursor(Math.max(0, Math.min(index, rows.row_count - 1)));
    const keys: Record<string, () => unknown> = {
      ArrowDown: () => move(cursor + 1),
      ArrowUp: () => move(cursor - 1),
      PageDown: () => move(cursor + page),
      PageUp: () => move(cursor - page),
      Home: () => move(0),
      End: () => move(rows.row_count),
      ArrowRight: () => row?.scope && (row.scope.open ? move(cursor + 1) : activate(row)),
      ArrowLeft: () => (row?.scope?.open ? activate(row) : move(row?.parent ?? cursor)),
      Enter: () => row && activate(row),
      " ": () => row && activate(row),
    };
    if (!(event.key in keys)) return;
    event.preventDefault();
    keys[event.key]?.();
  }

  const hasCursor = cursor >= drawn.first && cursor < drawn.end && rowAt(rows, cursor) !== undefined;
  return (
    <VirtualList
      id={gridId}
      class={`tensor-grid ${tree ? "as-tree" : ""}`}
      role={tree ? "treegrid" : "grid"}
      aria-label="Tensors of this stop"
      aria-rowcount={rows.row_count + 1}
      aria-activedescendant={hasCursor ? `${gridId}-${cursor}` : undefined}
      count={rows.row_count}
      rowHeight={rowHeight}
      reveal={cursor}
      header={<Heads arrangement={arrangement} />}
      onKeyDown={onKeyDown}
      onRange={(first, end) => {
        setDrawn({ first, end });
        onRange(first, end);
      }}
    >
      {(index) => {
        const row = rowAt(rows, index);
        if (row === undefined) return <div key={index} class="tensor-row is-pending" />;
        return (
          <div
            key={index}
            id={`${gridId}-${index}`}
            class={`tensor-row ${index === cursor ? "has-cursor" : ""}`}
            role="row"
            aria-rowindex={index + 2}
            aria-level={tree ? row.depth + 1 : undefined}
            aria-expanded={tree ? row.scope?.open : undefined}
            aria-selected={chosen !== undefined && (row.tensor?.name === chosen || row.tensor?.name === `${chosen}:0`)}
            onClick={(event) => onClick(event, index, row)}
          >
            <RowCells row={row} href={row.tensor && hrefOf(choice(row.tensor.name))} />
          </div>
        );
      }}
    </VirtualList>
  );
}

function Heads({ arrangement }: { arrangement: Arrangement }) {
  const { sort, descending } = arrangement;
  const direction = descending ? "descending" : "ascending";
  return (
    <div class="tensor-row tensor-heads" role="row" aria-rowindex={1}>
      {COLUMNS.map(({ key, title }) => (
        <div key={key} class={`column-${key}`} role="columnheader" aria-sort={sort === key ? direction : undefined}>
          <button type="button" onClick={() => amend({ sort: nextSort(arrangement, key) })}>
            {title}
            {sort === key && <Icon name={descending ? "down" : "up"} />}
          </button>
        </div>
      ))}
    </div>
  );
}
