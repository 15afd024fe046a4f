// biome-ignore-all lint/a11y/useSemanticElements: a table cannot be drawn a few rows at a time
// biome-ignore-all lint/a11y/useFocusableInteractive: the grid has the focus, and names its active row
import type { TensorRow } from "../../api/types";
import { HealthBar, NonFiniteFlags } from "../../components/Health";
import { Icon } from "../../components/Icon";
import { formatFloat, formatShape, plural } from "../../lib/format";
import { nonFiniteCount, splitName } from "../../lib/tensors";

export function RowCells({ row, href }: { row: TensorRow; href: string | undefined }) {
  const { tensor, scope, label, depth } = row;
  const summary = tensor?.summary ?? scope?.summary;
  if (summary === undefined) return null;
  const hasRange = summary.count > nonFiniteCount(summary);
  const size = tensor ? formatShape(tensor.shape) : plural(scope?.tensors ?? 0, "tensor");
  const parts = splitName(label);
  return (
    <>
      <div class="column-name" role="gridcell" title={tensor?.name ?? scope?.path} style={{ "--depth": depth }}>
        {scope ? (
          <>
            <Icon name={scope.open ? "down" : "right"} />
            <span class="tensor-name">
              <bdi>{label}</bdi>
            </span>
          </>
        ) : (
          <a class="tensor-name" href={href} tabIndex={-1}>
            <bdi>
              <span class="dim">{parts.scope}</span>
              {parts.leaf}
            </bdi>
          </a>
        )}
      </div>
      <div class="column-op" role="gridcell" title={tensor?.op}>
        {tensor?.op}
      </div>
      <div class="column-size" role="gridcell" title={tensor && `${tensor.dtype} ${size}`}>
        {size}
      </div>
      <div class="column-dtype" role="gridcell">
        {tensor?.dtype}
      </div>
      <div class="column-health" role="gridcell">
        <HealthBar summary={summary} />
        <NonFiniteFlags summary={summary} />
      </div>
      <div class="column-min" role="gridcell">
        {hasRange ? formatFloat(summary.min) : "–"}
      </div>
      <div class="column-max" role="gridcell">
        {hasRange ? formatFloat(summary.max) : "–"}
      </div>
    </>
  );
}
