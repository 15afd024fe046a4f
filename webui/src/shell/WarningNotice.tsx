import type { Session } from "../api/types";
import { formatCount } from "../lib/format";
import "../components/Notice.css";

/** What the rules have found, newest first. It scrolls, so that many warnings leave room for the console. */
export function WarningNotice({ session }: { session: Session }) {
  const warnings = [...(session.warnings ?? [])].reverse();
  if (warnings.length === 0) return null;
  return (
    <section class="notice notice-warnings" aria-label="Warnings" aria-live="polite">
      {warnings.map(({ rule, step, summary }) => (
        <p key={rule}>
          <strong>
            {rule} at step {formatCount(step)}.
          </strong>{" "}
          {summary}
        </p>
      ))}
    </section>
  );
}
