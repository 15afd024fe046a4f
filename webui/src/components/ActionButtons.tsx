import { formatShortcut } from "../lib/keys";
import type { Action } from "../state/actions";
import { Icon, type IconName } from "./Icon";

/** An icon for each, whose tooltip tells its first key. */
export function ActionButtons({ actions }: { actions: readonly (Action & { icon: IconName })[] }) {
  return (
    <>
      {actions.map(({ id, title, icon, keys, enabled = true, run }) => (
        <button
          key={id}
          type="button"
          class="button quiet"
          aria-label={title}
          title={keys?.[0] ? `${title} (${formatShortcut(keys[0])})` : title}
          aria-disabled={!enabled}
          onClick={() => enabled && run()}
        >
          <Icon name={icon} />
        </button>
      ))}
    </>
  );
}
