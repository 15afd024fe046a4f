import type { Summary } from "../api/types";
import { formatCount } from "../lib/format";
import { valueKinds } from "../lib/tensors";
import "./Health.css";

/** One bar, split by the share of each kind of value. NaN and Inf are hatched, and stay visible however few they are. */
export function HealthBar({ summary }: { summary: Summary }) {
  const kinds = valueKinds(summary);
  const description = kinds.map(({ count, label }) => `${formatCount(count)} ${label}`).join(", ") || "empty";
  return (
    <span class="health-bar" role="img" aria-label={description} title={description}>
      {kinds.map(({ label, style, count }) => (
        <span key={label} class={`values-${style}`} style={{ flexGrow: (100 * count) / summary.count }} />
      ))}
    </span>
  );
}

export function NonFiniteFlags({ summary }: { summary: Summary }) {
  const { nan, positive_inf: up, negative_inf: down } = summary;
  const kinds = [
    { label: `${up > 0 && down > 0 ? "±" : up > 0 ? "+" : "-"}Inf`, style: "infinite", count: up + down },
    { label: "NaN", style: "nan", count: nan },
  ].filter(({ count }) => count > 0);
  return (
    <span class="flags">
      {kinds.map(({ label, style, count }) => (
        <span key={label} class={`flag-${style}`} title={`${formatCount(count)} of ${formatCount(summary.count)}`}>
          {label}
        </span>
      ))}
    </span>
  );
}
