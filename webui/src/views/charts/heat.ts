// Gradient norms by layer and step, as the heatmap shows them.

import type { LayerChart } from "../../api/types";
import { bytesOf } from "../../lib/base64";
import { clamp } from "../../lib/geometry";

export type HeatMode = "absolute" | "relative";

/** A row of the map: one layer, or neighbours that share it. */
export interface Band {
  label: string;
  /** By column: the largest norm, or NaN, or -1 if none was measured. */
  norms: Float32Array;
  /** By column: the layer that had it. */
  names: string[];
  /** The logarithm of its median norm. */
  usual: number;
}

export interface Heat {
  bands: Band[];
  /** The logarithms at the ends of the colour scale. */
  low: number;
  high: number;
  /** From 0 to 1, of a finite norm. */
  share(band: Band, norm: number): number;
}

/** In powers of ten. The absolute scale ends this far from the bulk of the norms, so that one blow-up does not wash it out. */
const ABSOLUTE_REACH = 2;
const OUTLYING_SHARE = 0.1;
const RELATIVE_REACH = 1;

function sortedLogs(norms: Iterable<number>): Float32Array {
  return Float32Array.from(norms, Math.log10).filter(Number.isFinite).sort();
}

function quantile(sorted: Float32Array, share: number): number {
  return sorted[Math.floor((sorted.length - 1) * share)] ?? 0;
}

/** Takes the layers that pass `test`. If there are more than `mostBands`, neighbours share one, and the worst shows. */
export function heatOf(chart: LayerChart, test: (name: string) => boolean, mostBands: number, mode: HeatMode): Heat {
  const all = new Float32Array(bytesOf(chart.norms).buffer);
  const layers = [...chart.names.entries()].filter(([, name]) => test(name));
  const size = Math.ceil(layers.length / mostBands);
  const bands: Band[] = [];
  for (let first = 0; first < layers.length; first += size) {
    const members = layers.slice(first, first + size);
    const norms = new Float32Array(chart.last_steps.length).fill(-Infinity);
    const names: string[] = [];
    norms.forEach((_, column) => {
      for (const [layer, name] of members) {
        const [norm = -1, worst = -1] = [all[column * chart.names.length + layer], norms[column]];
        if (Number.isNaN(worst) || norm <= worst) continue;
        norms[column] = norm;
        names[column] = name;
      }
    });
    bands.push({ label: members[0]?.[1] ?? "", norms, names, usual: quantile(sortedLogs(norms), 0.5) });
  }

  let [low, high] = [-RELATIVE_REACH, RELATIVE_REACH];
  if (mode === "absolute") {
    const logs = sortedLogs(bands.flatMap(({ norms }) => [...norms]));
    low = Math.max(logs[0] ?? 0, quantile(logs, OUTLYING_SHARE) - ABSOLUTE_REACH);
    high = Math.max(Math.min(logs.at(-1) ?? 0, quantile(logs, 1 - OUTLYING_SHARE) + ABSOLUTE_REACH), low + 0.1);
  }
  const share = (band: Band, norm: number) =>
    clamp((Math.log10(norm) - (mode === "relative" ? band.usual : 0) - low) / (high - low), 0, 1);
  return { bands, low, high, share };
}
