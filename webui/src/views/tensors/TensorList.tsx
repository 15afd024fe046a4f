import { Empty, Failure, Loading } from "../../components/States";
import { formatCount, plural } from "../../lib/format";
import { navigate } from "../../state/route";
import { type Arrangement, SUBSETS } from "./arrangement";
import { ListBar } from "./ListBar";
import { TensorGrid } from "./TensorGrid";
import { type Rows, useFolding, useRows } from "./use-rows";

interface Props {
  id: string;
  stop: number;
  arrangement: Arrangement;
  chosen: string | undefined;
}

export function TensorList({ id, stop, arrangement, chosen }: Props) {
  const [folding, fold] = useFolding(arrangement, chosen);
  const tree = arrangement.tree ? { expanded: folding.expanded, toggled: [...folding.toggled] } : {};
  const [query, onRange] = useRows({ id, stop, ...arrangement, ...tree, locate: chosen });
  const rows = query.previous;

  return (
    <section class="tensor-list" aria-label="Tensors" aria-busy={query.status === "loading"}>
      <ListBar arrangement={arrangement} rows={rows} hasViewer={chosen !== undefined} fold={fold} />
      {query.status === "error" ? (
        <Failure title="The tensors cannot be listed" error={query.error} retry={query.retry} />
      ) : rows === undefined ? (
        <Loading what="the tensors" />
      ) : rows.row_count === 0 ? (
        <NoRows arrangement={arrangement} total={rows.total} />
      ) : (
        <TensorGrid {...{ rows, arrangement, chosen, folding, fold, onRange }} isCurrent={query.status === "ready"} />
      )}
      {rows !== undefined && query.status !== "error" && <Tally rows={rows} only={arrangement.only} />}
    </section>
  );
}

function NoRows({ arrangement: { search, only }, total }: { arrangement: Arrangement; total: number }) {
  if (total === 0) {
    return (
      <Empty title="This stop has no tensors" icon="grid">
        They appear as the job computes them.
      </Empty>
    );
  }
  const isHealthy = only === "non_finite" && search === "";
  const among = only === "all" ? "" : ` under “${SUBSETS[only]}”`;
  return (
    <Empty
      title={isHealthy ? "Every tensor is finite" : `No tensor${search && ` matches “${search}”`}${among}`}
      icon={isHealthy ? "check" : "search"}
    >
      <button type="button" class="button" onClick={() => navigate({ params: { q: null, only: "all" } })}>
        Show all {plural(total, "tensor")}
      </button>
    </Empty>
  );
}

const LEGEND = [
  ["negative", "negative"],
  ["zero", "zero"],
  ["positive", "positive"],
  ["infinite", "Inf"],
  ["nan", "NaN"],
];

function Tally({ rows: { matching, total, non_finite }, only }: { rows: Rows; only: Arrangement["only"] }) {
  return (
    <div class="tensor-tally">
      <span aria-live="polite">
        {matching === total ? "" : `${formatCount(matching)} of `}
        {plural(total, "tensor")}
      </span>
      {only !== "all" && (
        <button type="button" class="link" onClick={() => navigate({ params: { only: "all" } })}>
          Show all kinds
        </button>
      )}
      {only !== "non_finite" && non_finite > 0 && (
        <button
          type="button"
          class="link tally-damage"
          onClick={() => navigate({ params: { q: null, only: "non_finite" } })}
        >
          {formatCount(non_finite)} with NaN or Inf
        </button>
      )}
      <span class="spacer" />
      <span class="tensor-legend" aria-hidden="true">
        {LEGEND.map(([style, label]) => (
          <span key={style}>
            <i class={`values-${style}`} /> {label}
          </span>
        ))}
      </span>
    </div>
  );
}
