import { Fragment } from "preact";
import { useState } from "preact/hooks";
import type { Tensor } from "../../api/types";
import { CommandLink } from "../../components/CommandLink";
import { HealthBar, NonFiniteFlags } from "../../components/Health";
import { formatCount, formatFloat, formatShape } from "../../lib/format";
import { type Arrangement, nonFiniteCount, printCommand, type SortKey, splitName } from "../../lib/tensors";
import "./TensorTable.css";

const PAGE_ROWS = 300;

const COLUMNS: { key: SortKey; title: string }[] = [
  { key: "name", title: "Name" },
  { key: "op", title: "Op" },
  { key: "size", title: "Shape" },
  { key: "health", title: "Values" },
  { key: "min", title: "Min" },
  { key: "max", title: "Max" },
];

interface Props {
  id: string;
  tensors: Tensor[];
  /** Scopes get rows of their own, so that a deep name does not lose its layer to the narrow column. */
  showsScopes: boolean;
  sort: Arrangement["sort"];
  onSort(sort: Arrangement["sort"]): void;
}

export function TensorTable({ id, tensors, showsScopes, sort, onSort }: Props) {
  const [limit, setLimit] = useState(PAGE_ROWS);

  /** Ascending, descending, then back to the order of execution. */
  function cycleSort(key: SortKey): void {
    if (sort?.key !== key) onSort({ key, descending: false });
    else onSort(sort.descending ? null : { key, descending: true });
  }

  const rows = tensors
    .slice(0, limit)
    .map((tensor) => ({ tensor, ...(showsScopes ? splitName(tensor.name) : { scope: "", leaf: tensor.name }) }));
  const direction = sort?.descending ? "descending" : "ascending";
  return (
    <div class="tensor-table">
      <table>
        <thead>
          <tr>
            {COLUMNS.map(({ key, title }) => (
              <th key={key} scope="col" class={`column-${key}`} aria-sort={sort?.key === key ? direction : undefined}>
                <button type="button" onClick={() => cycleSort(key)}>
                  {title}
                </button>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(({ tensor, scope, leaf }, index) => (
            <Fragment key={tensor.name}>
              {scope !== (rows[index - 1]?.scope ?? "") && (
                <tr>
                  <td class="scope" colSpan={COLUMNS.length}>
                    {scope || "/"}
                  </td>
                </tr>
              )}
              <Row id={id} tensor={tensor} label={leaf} />
            </Fragment>
          ))}
        </tbody>
      </table>
      {tensors.length > limit && (
        <button type="button" class="button quiet" onClick={() => setLimit(limit + PAGE_ROWS)}>
          Show more ({formatCount(tensors.length - limit)} left)
        </button>
      )}
    </div>
  );
}

function Row({ id, tensor, label }: { id: string; tensor: Tensor; label: string }) {
  const { summary } = tensor;
  const shape = formatShape(tensor.shape);
  const hasRange = summary.count > nonFiniteCount(summary);
  return (
    <tr>
      <td class="column-name">
        <CommandLink id={id} line={printCommand(tensor.name)}>
          <bdi>{label}</bdi>
        </CommandLink>
      </td>
      <td class="column-op" title={tensor.op}>
        {tensor.op}
      </td>
      <td class="column-size" title={`${tensor.dtype} ${shape}`}>
        {shape}
      </td>
      <td class="column-health">
        <HealthBar summary={summary} /> <NonFiniteFlags summary={summary} />
      </td>
      <td class="column-min">{hasRange ? formatFloat(summary.min) : "–"}</td>
      <td class="column-max">{hasRange ? formatFloat(summary.max) : "–"}</td>
    </tr>
  );
}
