import type { Health } from "../../api/types";
import { plural } from "../../lib/format";
import { type Colouring, formatTime, HEALTH_WORDS, type Picture, totalTime } from "./model";

const HEALTHS: Health[] = ["nan", "inf", "zero", "finite", "unknown"];

export function Legend({ picture, colouring }: { picture: Picture; colouring: Colouring }) {
  const total = totalTime(picture);
  return (
    <ul class="graph-legend" aria-label="Legend">
      {colouring === "health" &&
        HEALTHS.map((health) => (
          <li key={health}>
            <span class="graph-swatch" data-tone={health} />
            {HEALTH_WORDS[health]}
          </li>
        ))}
      {colouring === "time" && total > 0 && (
        <li>
          quick <span class="graph-ramp" /> slow, of {formatTime(total)} in all
        </li>
      )}
      {colouring === "time" && total === 0 && <li>No node has been timed at this stop. A run times them.</li>}
      {picture.path.length > 1 && (
        <li>
          <span class="graph-line" />
          the fault's path
        </li>
      )}
      <li class="spacer" aria-hidden="true" />
      {picture.cut && <li class="badge warning">Too much is open to draw it all. Close some scopes.</li>}
      <li>{plural(picture.nodes, "node")}</li>
    </ul>
  );
}
