import { type ComponentChildren, render } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import "./Dialog.css";

interface Props {
  title: string;
  /** Called on Escape and on a click outside. The dialog is open for as long as it is mounted. */
  onClose(): void;
  wide?: boolean;
  class?: string;
  children: ComponentChildren;
}

export function Dialog({ title, onClose, wide = false, class: kind = "", children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);

  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    // Closing hands the focus back to where it was. Its event comes later, when the ref is empty.
    return () => element?.close();
  }, []);

  return (
    <dialog
      ref={dialog}
      class={`dialog ${wide ? "wide" : ""} ${kind}`}
      aria-label={title}
      onClose={() => dialog.current && onClose()}
      onPointerDown={(event) => event.target === dialog.current && onClose()}
    >
      <div class="dialog-body">
        <h2>{title}</h2>
        {children}
      </div>
    </dialog>
  );
}

interface Question {
  title: string;
  /** What will be lost. */
  message: string;
  /** The button's words, such as "Stop the job". */
  action: string;
}

/** Asks before something that cannot be undone. Cancel has the focus. */
export function confirm({ title, message, action }: Question): Promise<boolean> {
  const host = document.body.appendChild(document.createElement("div"));
  return new Promise((resolve) => {
    function answer(agreed: boolean): void {
      render(null, host);
      host.remove();
      resolve(agreed);
    }
    render(
      <Dialog title={title} onClose={() => answer(false)}>
        <p>{message}</p>
        <div class="actions">
          <button type="button" class="button" onClick={() => answer(false)}>
            Cancel
          </button>
          <button type="button" class="button danger" onClick={() => answer(true)}>
            {action}
          </button>
        </div>
      </Dialog>,
      host,
    );
  });
}
