import { useState } from "preact/hooks";
import type { Rule } from "../../../api/types";
import { Dialog } from "../../../components/Dialog";
import { Icon } from "../../../components/Icon";
import { command } from "../../../lib/quote";
import { CommandForm, EditError } from "../CommandForm";
import { useEdit } from "../use-edit";
import { CodeField } from "./CodeField";
import { RowTool } from "./Editor";
import { ACTIONS, type Action, draftOf, newAction, type Policy, policyLine } from "./policy";

interface Props {
  id: string;
  rule: Rule;
  policy: Policy | undefined;
  onClose(): void;
}

export function PolicyDialog({ id, rule, policy, onClose }: Props) {
  const [draft, setDraft] = useState(() => draftOf(policy));
  const removal = useEdit(id);

  async function remove(): Promise<void> {
    if (await removal.run(command`policy remove ${rule.name}`)) onClose();
  }

  const removeButton = policy && (
    <button type="button" class="button danger" onClick={remove}>
      Remove
    </button>
  );
  return (
    <Dialog title={`Policy for ${rule.name}`} class="policy-dialog" onClose={onClose}>
      <CommandForm id={id} line={policyLine(rule.name, draft)} action="Save" aside={removeButton} onClose={onClose}>
        <p class="dim">What the job does by itself when {rule.meaning}.</p>
        <ActionList title="Do" least={1} actions={draft.first} onChange={(first) => setDraft({ ...draft, first })} />
        <label class="form-row">
          At most
          <input
            class="field"
            type="number"
            min={0}
            placeholder="default"
            value={draft.retries}
            onInput={(event) => setDraft({ ...draft, retries: event.currentTarget.value })}
          />
          times
          <span class="editor-note">
            {policy?.spent
              ? `(${policy.spent} spent so far)`
              : draft.retries === "" && "(3 if it rewinds or scales, else no limit)"}
          </span>
        </label>
        <ActionList
          title="After that"
          least={0}
          actions={draft.later}
          onChange={(later) => setDraft({ ...draft, later })}
        />
        <EditError error={removal.error} />
      </CommandForm>
    </Dialog>
  );
}

interface ListProps {
  title: string;
  /** How many actions must stay. */
  least: number;
  actions: readonly Action[];
  onChange(actions: readonly Action[]): void;
}

function ActionList({ title, least, actions, onChange }: ListProps) {
  const replace = (place: number, ...others: Action[]) =>
    onChange(actions.flatMap((each, index) => (index === place ? others : [each])));
  return (
    <fieldset class="policy-actions">
      <legend>{title}</legend>
      {actions.map(({ kind, argument }, place) => {
        const takes = ACTIONS[kind]?.argument;
        return (
          <div key={place} class="form-row">
            <select
              class="field"
              aria-label={`Action ${place + 1}`}
              value={kind}
              onChange={(event) => replace(place, newAction(event.currentTarget.value))}
            >
              {Object.entries(ACTIONS).map(([words, each]) => (
                <option key={words} value={words}>
                  {each.title}
                </option>
              ))}
            </select>
            {takes && (
              <CodeField
                class="short"
                label={takes.label}
                required={!takes.isOptional}
                value={argument}
                onInput={(typed) => replace(place, { kind, argument: typed })}
              />
            )}
            <RowTool
              icon="cross"
              label={`Remove action ${place + 1}`}
              disabled={actions.length <= least}
              onClick={() => replace(place)}
            />
          </div>
        );
      })}
      <button
        type="button"
        class="button quiet"
        onClick={() => onChange([...actions, newAction(least === 0 ? "stop" : "skip")])}
      >
        <Icon name="plus" />
        Add an action
      </button>
    </fieldset>
  );
}
