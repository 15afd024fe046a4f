import { useState } from "preact/hooks";
import type { Rule, Session } from "../../../api/types";
import { formatCount } from "../../../lib/format";
import { command, quote } from "../../../lib/quote";
import { EditError } from "../CommandForm";
import { useEdit } from "../use-edit";
import { CodeField } from "./CodeField";
import { type Definition, DefinitionForm } from "./DefinitionForm";
import { Editor, LatestFailure, RowTool, useListing } from "./Editor";
import { settingText } from "./numbers";
import { PolicyDialog } from "./PolicyDialog";
import { describePolicy, draftOf, type Policy } from "./policy";
import { useDraft } from "./use-draft";
import "./Rules.css";

/** The guard, which cannot be turned off. */
const GUARD = "nan";

export function Rules({ session }: { session: Session }) {
  const listing = useListing<"rule_list">(session, "rule list");
  const policies = useListing<"policy">(session, "policy").data?.policies;
  const [edited, setEdited] = useState<Definition | null>(null);
  return (
    <Editor title="Rules and policies" hint="Look for trouble, and answer it with nobody there." listing={listing}>
      {({ rules }) => (
        <>
          <div class="rule rule-heads editor-note" aria-hidden="true">
            <span class="rule-subject">Fires when</span>
            <span>Threshold</span>
            <span>Window</span>
            <span>Policy</span>
          </div>
          {rules.map((rule) => (
            <RuleRow key={rule.name} id={session.id} rule={rule} policies={policies} onEdit={setEdited} />
          ))}
          <DefinitionForm
            id={session.id}
            kind="rule"
            example="step > 1000 and loss > 0.5"
            names={rules.map((each) => each.name)}
            edited={edited}
          />
        </>
      )}
    </Editor>
  );
}

interface RowProps {
  id: string;
  rule: Rule;
  /** Undefined if the job has not told them, or has no such thing. */
  policies: readonly Policy[] | undefined;
  onEdit(definition: Definition): void;
}

function RuleRow({ id, rule, policies, onEdit }: RowProps) {
  const { name, on, meaning, firings } = rule;
  const edit = useEdit(id);
  const [isChoosing, setChoosing] = useState(false);
  const policy = policies?.find((each) => each.rule === name);
  const set = (flag: string) => (value: string) => edit.run(`rule set ${quote(name)} ${flag} ${quote(value)}`);
  return (
    <fieldset class="rule" aria-label={name}>
      <input
        type="checkbox"
        aria-label={`${name} is on`}
        checked={on}
        disabled={name === GUARD}
        onChange={() => edit.run(on ? command`rule off ${name}` : command`rule set ${name}`)}
      />
      <div class="rule-subject">
        <code class={on ? undefined : "dim"}>{name}</code>{" "}
        {firings > 0 && (
          <span class="badge warning">
            {firings > 1 ? `fired ${formatCount(firings)} times, last` : "fired"} at step{" "}
            {formatCount(rule.last_step ?? 0)}
          </span>
        )}
        <p class="editor-note">{rule.built_in ? meaning : <code>{meaning}</code>}</p>
      </div>
      <div class="rule-setting">
        {rule.threshold !== null && (
          <Setting label="Threshold" rule={name} value={settingText(rule.threshold)} onSet={set("--threshold")} />
        )}
      </div>
      <div class="rule-setting">
        {rule.window !== null && (
          <Setting label="Window" rule={name} value={String(rule.window)} onSet={set("--window")} />
        )}
        {!rule.built_in && (
          <>
            <RowTool
              icon="edit"
              label={`Edit the rule ${name}`}
              onClick={() => onEdit({ name, expression: meaning })}
            />
            <RowTool
              icon="cross"
              label={`Remove the rule ${name}`}
              onClick={() => edit.run(command`rule remove ${name}`)}
            />
          </>
        )}
      </div>
      {policies && (
        <button type="button" class="link rule-policy" title="Change the policy" onClick={() => setChoosing(true)}>
          <span class="visually-hidden">Policy: </span>
          {policy ? describePolicy(draftOf(policy)) : name === GUARD ? "default" : "warn"}
          {policy?.retries != null && policy.spent > 0 && ` (${policy.spent} spent)`}
        </button>
      )}
      <LatestFailure failure={rule.failure} />
      <EditError error={edit.error} />
      {isChoosing && <PolicyDialog id={id} rule={rule} policy={policy} onClose={() => setChoosing(false)} />}
    </fieldset>
  );
}

interface SettingProps {
  label: string;
  rule: string;
  value: string;
  onSet(value: string): void;
}

/** Enter sets it, and so does leaving the field. Escape gives the edit up. */
function Setting({ label, rule, value, onSet }: SettingProps) {
  const [text, setText] = useDraft(value);
  return (
    <>
      <span class="editor-note" aria-hidden="true">
        {label}
      </span>
      <CodeField
        class={text === value ? "" : "edited"}
        label={`${label} of ${rule}`}
        value={text}
        onInput={setText}
        onChange={({ currentTarget }) => currentTarget.value.trim() !== value && onSet(currentTarget.value.trim())}
        onKeyDown={(event) => event.key === "Escape" && setText(value)}
      />
    </>
  );
}
