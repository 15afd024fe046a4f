import { useMemo } from "preact/hooks";
import type { Outline } from "../../api/types";
import { draw } from "./outline";

const WIDTH = 112;
const HEIGHT = 24;

/** It holds its room while the outline is on its way. A cross marks a loss that was not finite. */
export function Sparkline({ outline }: { outline: Outline | undefined }) {
  const drawing = useMemo(() => outline && draw(outline, WIDTH, HEIGHT), [outline]);
  return (
    <svg class="sparkline" viewBox={`-4 -4 ${WIDTH + 8} ${HEIGHT + 8}`} aria-hidden="true">
      {drawing?.band && <path class="sparkline-band" d={drawing.band} />}
      {drawing?.faults.map((x) => (
        <path key={x} class="sparkline-fault" d={`M${x - 3} -2l6 6m0-6-6 6`} />
      ))}
    </svg>
  );
}
