// Every step of a range, as a table that spreadsheets and pandas read.
import type { Chart } from "../../api/types";
import type { Range } from "./steps";

export const MOST_COLUMNS = 4096;
const MOST_SERIES = 64;

export interface Source {
  label: string;
  read(range: Range, series: string[]): Promise<Chart>;
}

/** Quoted, and behind an apostrophe if a spreadsheet would take it for a formula. */
export function textCell(text: string): string {
  return `"${(/^(\s*[=+\-@]|[\t\r\n])/.test(text) ? `'${text}` : text).replaceAll('"', '""')}"`;
}

async function readCurves(source: Source, range: Range, names: readonly string[]) {
  const charts: Chart[] = [];
  for (let first = 0; first < names.length; first += MOST_SERIES) {
    charts.push(await source.read(range, names.slice(first, first + MOST_SERIES)));
  }
  const curves = new Map(charts.flatMap((chart) => Object.entries(chart.curves)));
  return { width: charts[0]?.width ?? 1, curves: names.map((name) => curves.get(name)) };
}

/** A thinned answer tells where there are steps, so that only those parts are read again. */
async function* rowsOf(source: Source, range: Range, names: readonly string[]): AsyncGenerator<string> {
  const { width, curves } = await readCurves(source, range, names);
  const steps = [...new Set(curves.flatMap((curve) => curve?.steps ?? []))].sort((a, b) => a - b);
  if (width > 1) {
    const size = Math.max(width, MOST_COLUMNS);
    for (const from of new Set(steps.map((step) => step - (step % size)))) {
      yield* rowsOf(source, { from: Math.max(from, range.from), to: Math.min(from + size - 1, range.to) }, names);
    }
    return;
  }
  const columns = curves.map((curve) => new Map(curve?.steps.map((step, index) => [step, curve.values[index]])));
  const label = textCell(source.label);
  yield steps.map((step) => `${label},${step},${columns.map((column) => column.get(step) ?? "").join()}\r\n`).join("");
}

export async function csvOf(sources: readonly Source[], range: Range, names: readonly string[]): Promise<Blob> {
  // Without the mark, Excel does not read UTF-8.
  const parts = [new Blob([`\uFEFF${["session", "step", ...names].map(textCell).join()}\r\n`])];
  for (const source of sources) {
    for await (const rows of rowsOf(source, range, names)) {
      parts.push(new Blob([rows]));
    }
  }
  return new Blob(parts, { type: "text/csv" });
}
