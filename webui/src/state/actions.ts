// The one registry behind the keys, the palette and the list of shortcuts.
import { useLayoutEffect, useRef } from "preact/hooks";
import { matchesShortcut, worksWhileTyping } from "../lib/keys";

export interface Action {
  id: string;
  title: string;
  /** Its heading in the list of shortcuts, such as "Job" or "Viewer". */
  group?: string;
  /** As lib/keys.ts writes them. Only function keys and those with Mod work inside a text field. */
  keys?: readonly string[];
  /** True unless given. */
  enabled?: boolean;
  run(): void;
}

const mounted = new Set<{ current: readonly Action[] }>();

/** Offers these while the component is mounted. The array may be a new one at each render. */
export function useActions(actions: readonly Action[]): void {
  const latest = useRef(actions);
  latest.current = actions;
  useLayoutEffect(() => {
    mounted.add(latest);
    return () => mounted.delete(latest);
  }, []);
}

export function currentActions(): Action[] {
  return [...mounted].flatMap((each) => each.current);
}

const TEXT_FIELDS = "input:not([type=checkbox], [type=radio], [type=range]), textarea, select";

addEventListener("keydown", (event) => {
  if (event.defaultPrevented || event.isComposing || document.querySelector("dialog:modal")) return;
  const isTyping = event.target instanceof Element && event.target.matches(TEXT_FIELDS);
  const bound = currentActions().filter(({ keys }) =>
    keys?.some((each) => matchesShortcut(each, event) && (!isTyping || worksWhileTyping(each))),
  );
  // The key of a disabled action must not fall through to the browser, where F5 or F11 means something else.
  if (bound.length > 0) event.preventDefault();
  bound.find(({ enabled = true }) => enabled)?.run();
});
