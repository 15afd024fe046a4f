import type { ComponentChildren } from "preact";
import type { Breakpoints } from "../../state/use-breakpoints";

interface Props {
  breakpoints: Breakpoints;
  nodes: readonly string[];
  target: string;
  label: string;
  /** The gutter's are reached by the arrow keys and `b`, so that Tab need not pass each. */
  tabIndex?: number;
  children?: ComponentChildren;
}

export function BreakpointButton({ breakpoints, nodes, target, label, tabIndex = 0, children }: Props) {
  const isOn = breakpoints.isOn(nodes);
  const hint = isOn ? "Remove the breakpoint" : `Stop at each run that computes ${target}`;
  return (
    <button
      type="button"
      class="breakpoint"
      tabIndex={tabIndex}
      aria-label={label}
      aria-pressed={isOn}
      aria-disabled={!breakpoints.canSet}
      title={breakpoints.canSet ? hint : "This job cannot take a breakpoint now"}
      onClick={() => breakpoints.toggle(nodes, target)}
    >
      {children}
    </button>
  );
}
