import { GLYPHS } from "./glyphs";
import { FAULTS } from "./source";

/** The sign that the heatmap draws on a NaN or an infinity. */
export function Glyph({ flag }: { flag: number }) {
  return (
    <svg class={flag === FAULTS[0].flag ? "glyph nan" : "glyph"} viewBox="-5 -5 10 10" aria-hidden="true">
      <path d={GLYPHS[flag]} />
    </svg>
  );
}
