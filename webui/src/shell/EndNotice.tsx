import { useLayoutEffect, useRef } from "preact/hooks";
import type { Session } from "../api/types";
import { Icon } from "../components/Icon";
import { wasEndedByIncident } from "../lib/session";
import "../components/Notice.css";

/** Why a job failed or was lost, and its last words. */
export function EndNotice({ session }: { session: Session }) {
  if ((session.state !== "failed" && session.state !== "lost") || wasEndedByIncident(session)) return null;
  return (
    <section class="notice" aria-label="Failure">
      <div class="notice-top">
        <h2>
          <Icon name="alert" />
          {session.state === "lost" ? "The job was lost" : "The job failed"}
        </h2>
        {session.exit_status !== null && <span class="dim">exit status {session.exit_status}</span>}
      </div>
      {session.message && <p role="alert">{session.message}</p>}
      {session.output && <LastOutput key={session.output} text={session.output} />}
    </section>
  );
}

function LastOutput({ text }: { text: string }) {
  const block = useRef<HTMLPreElement>(null);
  useLayoutEffect(() => block.current?.scrollTo(0, block.current.scrollHeight), []);
  return (
    <>
      <p class="dim">Its last output:</p>
      <pre ref={block} class="code-block">
        {text}
      </pre>
    </>
  );
}
