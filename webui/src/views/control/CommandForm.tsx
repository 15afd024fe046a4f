import type { ComponentChildren } from "preact";
import { useEdit } from "./use-edit";
import "./CommandForm.css";

interface Props {
  id: string;
  /** What the fields come to. It is shown, so the form teaches its command. */
  line: string;
  action: string;
  /** A button that stands apart from the others. */
  aside?: ComponentChildren;
  onClose(): void;
  children: ComponentChildren;
}

/** The body of a dialog that runs one command, and stays open if that is refused. */
export function CommandForm({ id, line, action, aside, onClose, children }: Props) {
  const edit = useEdit(id);

  async function submit(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    if (!edit.isBusy && (await edit.run(line))) onClose();
  }

  return (
    <form class="command-form" onSubmit={submit}>
      {children}
      <code class="command-preview">{line}</code>
      <EditError error={edit.error} />
      <div class="actions">
        {aside}
        <span class="spacer" />
        <button type="button" class="button" onClick={onClose}>
          Cancel
        </button>
        <button type="submit" class="button primary" aria-disabled={edit.isBusy}>
          {action}
        </button>
      </div>
    </form>
  );
}

export function EditError({ error }: { error: string | null }) {
  return error === null ? null : (
    <p class="edit-error" role="alert">
      {error}
    </p>
  );
}
