// What happened to a job, as a chart marks it.
import type { JournalEntry, Marks, Session } from "../../api/types";
import { formatCount, formatFloat, plural } from "../../lib/format";

export interface Mark {
  kind: "incident" | "warning" | "change";
  step: number;
  /** A word or two, drawn on the chart. */
  label: string;
  detail: string;
}

function whatChanged({ tensor, setting, steps, records, expression }: JournalEntry): string {
  if (setting) return `${tensor} ${formatFloat(Number(setting.before))} → ${formatFloat(Number(setting.after))}`;
  if (records?.length) return plural(records.length, "record");
  if (steps?.first === steps?.last && steps) return `step ${formatCount(steps.first)}`;
  if (steps) return `steps ${formatCount(steps.first)} to ${formatCount(steps.last)}`;
  return [tensor, expression].filter(Boolean).join(" = ");
}

/** By step. Of one step, the trouble comes before what was done about it. */
export function marksOf({ incidents, changes }: Marks, warnings: Session["warnings"] = []): Mark[] {
  return [
    ...incidents.map(({ step, summary }): Mark => ({ kind: "incident", step, label: "incident", detail: summary })),
    ...warnings.map(({ step, rule, summary }): Mark => ({ kind: "warning", step, label: rule, detail: summary })),
    ...changes.map(
      (entry): Mark => ({
        kind: "change",
        step: entry.step,
        label: entry.action,
        detail: [whatChanged(entry), entry.who && `by ${entry.who}`, entry.why && `(${entry.why})`]
          .filter(Boolean)
          .join(" "),
      }),
    ),
  ].sort((a, b) => a.step - b.step);
}
