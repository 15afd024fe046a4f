import { useLayoutEffect, useRef } from "preact/hooks";
import type { Session } from "../api/types";
import { Icon } from "../components/Icon";
import { wasEndedByIncident } from "../lib/session";
import "./Notice.css";

/** Why a job failed or was lost, and its last words. */
export function EndNotice({ session }: { session: Session }) {
  if ((session.state !== "failed" && session.state !== "lost") || wasEndedByIncident(session)) return null;
  return (
    <section class="notice-end" aria-label="Failure">
      <h2>
        <Icon name="alert" />
        {session.state === "lost" ? "The job was lost" : "The job failed"}
        {session.exit_status !== null && <small class="dim">exit status {session.exit_status}</small>}
      </h2>
      {session.message && <p role="alert">{session.message}</p>}
      {session.output && <LastOutput key={session.output} text={session.output} />}
    </section>
  );
}

function LastOutput({ text }: { text: string }) {
  const block = useRef<HTMLPreElement>(null);
  useLayoutEffect(() => block.current?.scrollTo(0, block.current.scrollHeight), []);
  return (
    <details open>
      <summary class="dim">Its last output</summary>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <pre ref={block} class="code-block" tabIndex={0}>
        {text}
      </pre>
    </details>
  );
}
