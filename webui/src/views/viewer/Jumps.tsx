import { Icon } from "../../components/Icon";
import { formatShortcut } from "../../lib/keys";
import { nonFiniteCount } from "../../lib/tensors";
import { useActions } from "../../state/actions";
import { navigate } from "../../state/route";
import { type Search, useFinder } from "./use-finder";
import type { Viewing } from "./viewing";

/** Buttons and keys that search the whole tensor, and show what they find up close. */
export function Jumps({ subject, summary, marked, staysInMode }: Viewing & { staysInMode: boolean }) {
  const { find, busy, error } = useFinder(subject);
  const faults = nonFiniteCount(summary);
  const fault = summary.nan === faults ? "NaN" : summary.nan === 0 ? "Inf" : "NaN or Inf";
  const after = marked === null ? undefined : [...marked];

  const jump = (id: string, title: string, key: string, enabled: boolean, search: Search) => ({
    id: `viewer.${id}`,
    title,
    group: "Viewer",
    keys: [key],
    enabled,
    run: () =>
      void find([search], ({ index }) =>
        navigate({
          params: { at: String(index), slice: null, zoom: null, from: null, ...(staysInMode ? {} : { mode: null }) },
        }),
      ),
  });
  const previous = jump("previous", `Previous ${fault}`, "Shift+n", faults > 0, {
    what: "non_finite",
    after,
    backward: true,
  });
  const next = jump("next", `Next ${fault}`, "n", faults > 0, { what: "non_finite", after });
  const largest = jump("largest", "Largest value", "m", faults < summary.count, { what: "largest" });
  const smallest = jump("smallest", "Smallest value", "Shift+m", faults < summary.count, { what: "smallest" });
  useActions([next, previous, largest, smallest]);

  const props = ({ title, keys, enabled, run }: typeof next) => ({
    title: `${title} (${keys.map((key) => formatShortcut(key))})`,
    disabled: !enabled,
    onClick: run,
  });
  return (
    <>
      {error !== undefined && (
        <span class="viewer-error" role="alert">
          {error}
        </span>
      )}
      <span class="viewer-group viewer-jumps" aria-busy={busy}>
        {faults > 0 && (
          <>
            <button type="button" class="button" aria-label={previous.title} {...props(previous)}>
              <Icon name="left" />
            </button>
            <button type="button" class="button danger" {...props(next)}>
              {next.title}
              <Icon name="right" />
            </button>
          </>
        )}
        <button type="button" class="button quiet" {...props(largest)}>
          Largest
        </button>
        <button type="button" class="button quiet" {...props(smallest)}>
          Smallest
        </button>
      </span>
    </>
  );
}
