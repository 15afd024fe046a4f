// The parts that every editor is made of.
import type { ComponentChildren } from "preact";
import type { CommandData, Session } from "../../../api/types";
import { Icon, type IconName } from "../../../components/Icon";
import { Failure, Loading } from "../../../components/States";
import { useIsLive, useServer } from "../../../state/server";
import { type Followed, useFollowed } from "../../../state/use-followed";
import { EditError } from "../CommandForm";
import { useEdit } from "../use-edit";
import "./Editor.css";

/** Counts of hits and firings rise with no event while the job runs. */
const POLL_MS = 2000;

/** What a listing command says, kept current. */
export function useListing<Name extends keyof CommandData>(
  session: Session,
  line: string,
): Followed<CommandData[Name]> {
  const server = useServer();
  const pollMs = session.state === "running" ? POLL_MS : null;
  return useFollowed(session.id, pollMs, () => server.look<Name>(session.id, line));
}

interface EditorProps<Data> {
  title: string;
  hint: string;
  listing: Followed<Data>;
  children(data: Data): ComponentChildren;
}

export function Editor<Data>({ title, hint, listing: { data, error, retry }, children }: EditorProps<Data>) {
  const isLive = useIsLive();
  return (
    <section class="editor" aria-label={title}>
      <div class="editor-head">
        <h2>{title}</h2>
        <p class="dim">{hint}</p>
      </div>
      {data === undefined ? (
        <div class="editor-state">{error === null ? <Loading /> : <Failure error={error} retry={retry} />}</div>
      ) : (
        <fieldset disabled={!isLive}>
          {error !== null && <p class="editor-empty editor-warning">This may be out of date: {error}</p>}
          {children(data)}
        </fieldset>
      )}
    </section>
  );
}

interface RowProps {
  id: string;
  /** What it is called on its buttons. */
  name: string;
  note: string;
  failure: string | null;
  /** The line that removes it, if it can be removed. */
  removal: string | null;
  tools?: ComponentChildren;
  children: ComponentChildren;
}

export function InstrumentRow({ id, name, note, failure, removal, tools, children }: RowProps) {
  const edit = useEdit(id);
  return (
    <li class="editor-row">
      <span class="editor-subject">{children}</span>
      <span class="editor-note">{note}</span>
      <span class="editor-tools">
        {tools}
        {removal !== null && <RowTool icon="cross" label={`Remove ${name}`} onClick={() => edit.run(removal)} />}
      </span>
      <LatestFailure failure={failure} />
      <EditError error={edit.error} />
    </li>
  );
}

export function LatestFailure({ failure }: { failure: string | null }) {
  return failure === null ? null : <p class="editor-warning">Its latest error: {failure}</p>;
}

interface ToolProps {
  icon: IconName;
  label: string;
  disabled?: boolean;
  onClick(): void;
}

export function RowTool({ icon, label, disabled, onClick }: ToolProps) {
  return (
    <button type="button" class="button quiet" aria-label={label} title={label} disabled={disabled} onClick={onClick}>
      <Icon name={icon} />
    </button>
  );
}

interface AddProps {
  id: string;
  line: string;
  /** "Add", unless it replaces one. */
  action?: string;
  onAdded(): void;
  children: ComponentChildren;
}

/** What was typed stays in the fields if the job refuses it. */
export function AddForm({ id, line, action = "Add", onAdded, children }: AddProps) {
  const edit = useEdit(id);

  async function submit(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    if (!edit.isBusy && (await edit.run(line))) onAdded();
  }

  return (
    <form class="editor-row editor-add" onSubmit={submit}>
      {children}
      <button type="submit" class="button" title={`Runs: ${line}`} aria-disabled={edit.isBusy}>
        {action}
      </button>
      <EditError error={edit.error} />
    </form>
  );
}
