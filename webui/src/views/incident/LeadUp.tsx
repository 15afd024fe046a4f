import type { Explanation, Session } from "../../api/types";
import { formatCount, formatFloat } from "../../lib/format";
import { MiniChart } from "../charts/MiniChart";
import { Card } from "./Card";

/** The metrics of the steps up to `step`, and what was growing in them. */
export function LeadUp({ session, step, trends }: { session: Session; step: number; trends: Explanation["trends"] }) {
  return (
    <Card title="Leading up to it">
      {step === 0 ? (
        <p class="incident-note">It is the first step, so nothing came before it.</p>
      ) : (
        <div class="lead-up">
          <MiniChart session={session} series="loss" toStep={step} />
          <MiniChart session={session} series="gradient_norm" toStep={step} />
        </div>
      )}
      {trends.length > 0 && (
        <ul class="incident-trends">
          {trends.map(({ name, first, first_step, last, last_step }) => (
            <li key={name}>
              {name.charAt(0).toUpperCase() + name.slice(1)} grew from <strong>{formatFloat(first)}</strong> at step{" "}
              {formatCount(first_step)} to <strong>{formatFloat(last)}</strong> at step {formatCount(last_step)}.
            </li>
          ))}
        </ul>
      )}
    </Card>
  );
}
