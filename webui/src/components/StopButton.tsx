import { useId, useRef, useState } from "preact/hooks";
import type { Session } from "../api/types";
import { formatCount, messageOf } from "../lib/format";
import { useIsLive, useServer } from "../state/server";
import { Icon } from "./Icon";
import "./StopButton.css";

/** Ends the job, after asking. */
export function StopButton({ session }: { session: Session }) {
  const { client } = useServer();
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const [error, setError] = useState<string | null>(null);

  function ask(): void {
    setError(null);
    dialog.current?.showModal();
  }

  async function stop(): Promise<void> {
    try {
      await client.call("session.stop", { id: session.id });
      dialog.current?.close();
    } catch (failure) {
      setError(messageOf(failure));
    }
  }

  return (
    <>
      <button type="button" class="button danger" disabled={!useIsLive()} onClick={ask}>
        <Icon name="stop" />
        Stop…
      </button>
      <dialog ref={dialog} class="confirmation" aria-labelledby={titleId}>
        <h2 id={titleId}>Stop {session.name}?</h2>
        <p>The job ends at step {formatCount(session.step)} and cannot be resumed. A held step is not committed.</p>
        {error !== null && (
          <p class="rich-error" role="alert">
            {error}
          </p>
        )}
        <div class="actions">
          <button type="button" class="button" onClick={() => dialog.current?.close()}>
            Cancel
          </button>
          <button type="button" class="button danger" onClick={stop}>
            Stop the job
          </button>
        </div>
      </dialog>
    </>
  );
}
