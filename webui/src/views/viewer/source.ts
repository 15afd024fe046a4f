// The values of one tensor at one stop, or their difference from another.

import type { ApiClient } from "../../api/client";
import type { Tile } from "../../api/types";
import { bytesOf } from "../../lib/base64";
import type { Index } from "./plane";

/** The parameters that every call about those values shares. */
export interface Subject {
  id: string;
  stop: number;
  tensor: string;
  against?: number;
}

export interface Window {
  start: number[];
  count: number[];
  block: number[];
}

/** The bits of a cell's flags, in the order in which they claim its colour. */
export const FAULTS = [
  { flag: 1, label: "NaN", count: "nan" },
  { flag: 2, label: "+Inf", count: "positive_inf" },
  { flag: 4, label: "-Inf", count: "negative_inf" },
] as const;

export type Fault = (typeof FAULTS)[number];

export interface Cells {
  shape: Index;
  strides: Index;
  values: Float32Array | Float64Array;
  integers: BigInt64Array | null;
  flags: Uint8Array;
  exact: boolean;
}

export function decode({ shape, dtype, values, integers, flags, exact }: Tile): Cells {
  const { buffer } = bytesOf(values);
  return {
    shape,
    strides: shape.map((_, axis) => shape.slice(axis + 1).reduce((product, length) => product * length, 1)),
    values: dtype === "float32" ? new Float32Array(buffer) : new Float64Array(buffer),
    integers: integers === undefined ? null : new BigInt64Array(bytesOf(integers).buffer),
    flags: bytesOf(flags),
    exact,
  };
}

export type ReadWindow = (window: Window, quick: boolean) => Promise<Cells>;

export function readerOf(client: ApiClient, subject: Subject): ReadWindow {
  return (window, quick) => client.call("tensor.tile", { ...subject, ...window, quick }).then(decode);
}
