import type { Methods, Summary } from "../../api/types";
import { formatCount, formatFloat, formatPlace, formatShape, formatShare } from "../../lib/format";
import { hrefOf } from "../../state/route";
import { Glyph } from "./Glyph";
import { FAULTS } from "./source";

export function Title({ described: { tensor, node, file, line } }: { described: Methods["tensor.get"]["result"] }) {
  return (
    <div class="viewer-title">
      <h2>{tensor.name}</h2>
      <code class="dim">
        {tensor.dtype} {formatShape(tensor.shape)}
      </code>
      <span class="spacer" />
      <span class="viewer-origin">
        {node !== "" && (
          <a class="link" href={hrefOf({ view: "graph", params: { node } })} title="Show its node in the graph">
            {tensor.op}
          </a>
        )}
        {file !== null && (
          <a class="link" href={hrefOf({ view: "source", params: { file, line } })} title="Show the line that made it">
            {formatPlace(file, line)}
          </a>
        )}
      </span>
    </div>
  );
}

interface StatisticsProps {
  summary: Summary;
  against: number | undefined;
  sampled: boolean;
}

export function Statistics({ summary, against, sampled }: StatisticsProps) {
  const figures = {
    min: formatFloat(summary.min),
    max: formatFloat(summary.max),
    mean: formatFloat(summary.mean),
    std: formatFloat(Math.sqrt(Number(summary.variance))),
    [against === undefined ? "zero" : "unchanged"]: formatShare(summary.zero, summary.count),
  };
  const faults = FAULTS.filter(({ count }) => summary[count] > 0);
  const hasFinite = faults.reduce((left, { count }) => left - summary[count], summary.count) > 0;
  return (
    <ul class="viewer-statistics" aria-label="Statistics">
      {against !== undefined && <li class="badge warning">minus stop {against}</li>}
      {faults.map(({ flag, label, count }) => (
        <li key={label} class="viewer-fault" title={`${formatShare(summary[count], summary.count)} of the elements`}>
          <Glyph flag={flag} />
          {formatCount(summary[count])} {label}
        </li>
      ))}
      {hasFinite &&
        summary.count > 1 &&
        Object.entries(figures).map(([name, figure]) => (
          <li key={name}>
            <span class="dim">{name}</span> {figure}
          </li>
        ))}
      {!hasFinite && summary.count > 1 && <li class="dim">no finite values</li>}
      {sampled && <li class="dim">in a sample</li>}
    </ul>
  );
}
