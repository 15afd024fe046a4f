import { Dialog } from "../components/Dialog";
import { formatShortcut } from "../lib/keys";
import { type Action, currentActions } from "../state/actions";
import "./Shortcuts.css";

export function Shortcuts({ onClose }: { onClose(): void }) {
  const groups = new Map<string, Action[]>();
  for (const action of currentActions()) {
    const { group = "This view", keys = [] } = action;
    if (keys.length > 0) groups.set(group, [...(groups.get(group) ?? []), action]);
  }
  return (
    <Dialog title="Keyboard shortcuts" wide onClose={onClose}>
      <button type="button" class="button quiet shortcuts-close" onClick={onClose}>
        Close
      </button>
      <div class="shortcuts">
        {[...groups]
          .sort(([a], [b]) => a.localeCompare(b))
          .map(([group, actions]) => (
            <section key={group}>
              <h3>{group}</h3>
              <dl>
                {actions.map(({ id, title, keys }) => (
                  <div key={id}>
                    <dt>{title}</dt>
                    <dd>
                      {keys?.map((each) => (
                        <kbd key={each}>{formatShortcut(each)}</kbd>
                      ))}
                    </dd>
                  </div>
                ))}
              </dl>
            </section>
          ))}
      </div>
      <p class="dim">In a text field, only function keys and those with Ctrl or ⌘ work.</p>
    </Dialog>
  );
}
