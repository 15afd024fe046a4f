import { useState } from "preact/hooks";

/** The text of a field that shows a value of the job's. What was typed stays until that value changes. */
export function useDraft(current: string): [string, (text: string) => void] {
  const [draft, setDraft] = useState({ text: current, over: current });
  if (draft.over !== current) setDraft({ text: current, over: current });
  return [draft.over === current ? draft.text : current, (text) => setDraft({ text, over: current })];
}
