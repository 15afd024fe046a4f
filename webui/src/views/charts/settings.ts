// What the address says of the charts.
import { clamp } from "../../lib/geometry";
import { amend, useParam } from "../../state/route";
import type { ScaleChoice } from "./scale";
import { parseRange, type Range, within } from "./steps";

export const COLOURS = [1, 2, 3, 4, 5, 6].map((number) => `--series-${number}`);
export const MOST_SMOOTHING = 0.99;

export interface Settings {
  zoom: Partial<Range>;
  scale: ScaleChoice;
  smoothing: number;
  /** The ids of the sessions that are laid over this one. */
  others: string[];
  filter: string;
}

export function useSettings(): Settings {
  const scale = useParam("scale");
  return {
    zoom: parseRange(useParam("from"), useParam("to")),
    scale: scale === "log" || scale === "linear" ? scale : "auto",
    smoothing: clamp(Number(useParam("smooth")) || 0, 0, MOST_SMOOTHING),
    others: [...new Set(useParam("with")?.split(","))],
    filter: useParam("filter") ?? "",
  };
}

/** An end that reaches that of the whole run stays open, so that the chart follows a job that is running. */
export function zoomTo(wanted: Range | null, whole: Range): void {
  const { from, to } = within(wanted ?? whole, whole);
  amend({ from: from > whole.from ? String(from) : null, to: to < whole.to ? String(to) : null });
}
