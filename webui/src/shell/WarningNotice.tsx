import { useState } from "preact/hooks";
import type { Session } from "../api/types";
import { Icon } from "../components/Icon";
import { formatCount } from "../lib/format";
import "./Notice.css";

/** What the rules have found, newest first. It takes one line until it is opened. */
export function WarningNotice({ session }: { session: Session }) {
  const [isOpen, setOpen] = useState(false);
  const warnings = [...(session.warnings ?? [])].reverse();
  if (warnings.length === 0) return null;
  return (
    <section class="notice-warnings" aria-label="Warnings" data-open={isOpen}>
      <Icon name="alert" />
      <div aria-live="polite">
        {(isOpen ? warnings : warnings.slice(0, 1)).map(({ rule, step, summary }) => (
          <p key={rule}>
            <strong>
              {rule} at step {formatCount(step)}.
            </strong>{" "}
            {summary}
          </p>
        ))}
      </div>
      <button type="button" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        {isOpen ? "Less" : warnings.length > 1 ? `${formatCount(warnings.length - 1)} more` : "More"}
      </button>
    </section>
  );
}
