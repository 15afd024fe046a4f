import type { Explanation, Session } from "../../api/types";
import { formatCount, formatFloat } from "../../lib/format";
import { MiniChart } from "../charts/MiniChart";
import { Card } from "./Card";
import { inWords } from "./titles";

/** The metrics of the steps up to `step`, what was growing in them, and what the rules warned of. */
export function LeadUp({ session, step, trends }: { session: Session; step: number; trends: Explanation["trends"] }) {
  const warnings = (session.warnings ?? []).filter(
    (each) => each.step <= step && each.summary !== session.stop?.finding,
  );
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
      {trends.length + warnings.length > 0 && (
        <ul class="incident-trends">
          {trends.map(({ name, first, first_step, last, last_step }) => (
            <li key={name}>
              {name.charAt(0).toUpperCase() + name.slice(1)} grew from <strong>{formatFloat(first)}</strong> at step{" "}
              {formatCount(first_step)} to <strong>{formatFloat(last)}</strong> at step {formatCount(last_step)}.
            </li>
          ))}
          {warnings.map(({ rule, step, summary }) => (
            <li key={rule}>
              <strong class="incident-warning">
                {inWords(rule)} at step {formatCount(step)}.
              </strong>{" "}
              {summary}
            </li>
          ))}
        </ul>
      )}
    </Card>
  );
}
