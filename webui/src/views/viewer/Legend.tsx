import { cssColour } from "../../lib/colour";
import { formatFloat } from "../../lib/format";
import { amend } from "../../state/route";
import { theme } from "../../state/theme";
import { paletteOf } from "./palette";
import { SCALE_KINDS, type Scale, type ScaleKind } from "./scale";

const SCALE_LABELS: Record<ScaleKind, string> = { auto: "Cut outliers", full: "Full range", log: "Log scale" };

export function Legend({ scale, scaleKind }: { scale: Scale; scaleKind: ScaleKind }) {
  const { low, high, cutLow, cutHigh, limit } = scale;
  const palette = paletteOf(theme.value);
  const shades = [...(low < 0 ? [-1] : []), 0, ...(high > 0 ? [1] : [])];
  const colours = shades.map((shade) => cssColour(palette.shade(shade)));
  return (
    <span class="viewer-legend">
      {limit > 0 && (
        <>
          <span>{`${cutLow ? "≤ " : ""}${formatFloat(low)}`}</span>
          <span class="viewer-ramp" style={{ background: `linear-gradient(to right, ${colours})` }} />
          <span>{`${cutHigh ? "≥ " : ""}${formatFloat(high)}`}</span>
        </>
      )}
      <select
        class="field"
        aria-label="Colour scale"
        value={scaleKind}
        onChange={({ currentTarget: { value } }) => amend({ scale: value === "auto" ? null : value })}
      >
        {SCALE_KINDS.map((kind) => (
          <option key={kind} value={kind}>
            {SCALE_LABELS[kind]}
          </option>
        ))}
      </select>
    </span>
  );
}
