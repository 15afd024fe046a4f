// Which series share a chart.

export interface Panel {
  title: string;
  /** The first is the main line. `label` tells them apart where there are several. */
  lines: { series: string; label: string }[];
  /** The series that counts a watched tensor's NaN and Inf. */
  badCount?: string;
}

const TITLES = new Map([
  ["loss", "Loss"],
  ["gradient_norm", "Gradient norm"],
  ["learning_rate", "Learning rate"],
  ["update_ratio", "Update ratio"],
]);
export const VITALS = [...TITLES.keys()];
const [LEADING, TRAILING] = [VITALS.slice(0, 2), VITALS.slice(2)];
const DRAWN = ["mean", "min", "max"];
const BAD_COUNT = " non_finite";

export function panelOf(series: string): Panel {
  return { title: TITLES.get(series) ?? series, lines: [{ series, label: "" }] };
}

/** The loss and the gradient norm, then watched tensors, then the rest. */
export function panelsOf(names: readonly string[]): Panel[] {
  const left = new Set(names);
  const watches = names
    .filter((name) => name.endsWith(BAD_COUNT))
    .map((name) => name.slice(0, -BAD_COUNT.length))
    .filter((tensor) => DRAWN.every((statistic) => left.has(`${tensor} ${statistic}`)))
    .map((tensor) => ({
      title: tensor,
      lines: DRAWN.map((label) => ({ series: `${tensor} ${label}`, label })),
      badCount: tensor + BAD_COUNT,
    }));
  for (const name of watches.flatMap((watch) => [...seriesOf(watch), `${watch.title} std`])) left.delete(name);
  const take = (wanted: readonly string[]) => wanted.filter((name) => left.delete(name)).map(panelOf);
  return [...take(LEADING), ...watches, ...take(TRAILING), ...take([...left])];
}

export function seriesOf({ lines, badCount }: Panel): string[] {
  return [...lines.map(({ series }) => series), ...(badCount ? [badCount] : [])];
}
