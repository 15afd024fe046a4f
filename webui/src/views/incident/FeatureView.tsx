import { useLayoutEffect, useRef } from "preact/hooks";
import type { Feature } from "../../api/types";
import { NonFiniteFlags } from "../../components/Health";
import { formatCount, formatFloat, formatShape } from "../../lib/format";
import { tensorHref } from "./links";
import { type Picture, paint, pictureOf } from "./picture";
import { Tokens } from "./Tokens";
import { isTokens, oneHotClass } from "./vocabulary";

const LISTED_VALUES = 24;
const MARKED_PIXELS = 200;

/** One feed's row, in the form that suits it: an image, tokens, a class, or numbers. */
export function FeatureView({ feature, row, stop }: { feature: Feature; row: number; stop: number }) {
  const { tensor, dtype, shape, steps, summary } = feature;
  const values = feature.values.map(Number);
  const picture = pictureOf(feature);
  const hot = shape.length === 1 && values.length === summary.count ? oneHotClass(values) : null;
  const form = picture ? "image" : isTokens(dtype, shape, values) ? "tokens" : hot === null ? "values" : "class";
  const at = [row, ...shape.map(() => 0)].join(",");
  return (
    <figure class={`sample-feature sample-${form}`}>
      <figcaption>
        <a href={tensorHref(stop, tensor, at)}>
          <code>{tensor}</code>
        </a>
        <span class="dim">
          {shape.length > 0 && formatShape(shape)}
          {steps.some((step) => step > 1) && ", thinned"}
        </span>
        <NonFiniteFlags summary={summary} />
      </figcaption>
      {picture && <Image values={values} picture={picture} label={`Row ${row} of ${tensor}, as an image`} />}
      {form === "tokens" && <Tokens ids={values} total={summary.count} />}
      {form === "class" && (
        <p>
          <strong>Class {hot}</strong> <span class="dim">of {formatCount(values.length)}, one-hot</span>
        </p>
      )}
      {form === "values" && <Values values={values} total={summary.count} isWhole={!dtype.includes("float")} />}
    </figure>
  );
}

function Image({ values, picture, label }: { values: number[]; picture: Picture; label: string }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const { width, height, aspect } = picture;
  const { pixels, bad } = paint(values, picture);
  useLayoutEffect(() => canvas.current?.getContext("2d")?.putImageData(new ImageData(pixels, width, height), 0, 0));
  return (
    <div class="sample-picture" style={{ aspectRatio: String(aspect) }}>
      <canvas ref={canvas} width={width} height={height} role="img" aria-label={label} />
      {bad
        .filter((_, at) => at % Math.ceil(bad.length / MARKED_PIXELS) === 0)
        .map(({ x, y }) => (
          <span
            key={`${x} ${y}`}
            title="NaN or Inf"
            style={{ left: `${(100 * (x + 0.5)) / width}%`, top: `${(100 * (y + 0.5)) / height}%` }}
          />
        ))}
    </div>
  );
}

/** The first few, and any later ones that are not finite. */
function Values({ values, total, isWhole }: { values: number[]; total: number; isWhole: boolean }) {
  const all = [...values.entries()];
  const laterBad = all.slice(LISTED_VALUES).filter(([, value]) => !Number.isFinite(value));
  const shown = [...all.slice(0, LISTED_VALUES), ...laterBad.slice(0, LISTED_VALUES)];
  return (
    <ul class="sample-cells">
      {shown.map(([at, value]) => (
        <li key={at} class={Number.isFinite(value) ? undefined : "bad"} title={`[${at}] = ${value}`}>
          {at >= LISTED_VALUES && `[${at}] `}
          {isWhole ? value : formatFloat(value)}
        </li>
      ))}
      {total > shown.length && <li class="more">{formatCount(total - shown.length)} more</li>}
    </ul>
  );
}
