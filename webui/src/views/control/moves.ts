// What the toolbar, its keys and the palette can do to a job, and when.
import type { Session, Stop } from "../../api/types";
import type { IconName } from "../../components/Icon";
import { can, isHeld } from "../../lib/session";

export type Stepper = NonNullable<Stop["stepper"]>;

export interface Move {
  id: string;
  label: string;
  /** Says more than the label, for the palette and the tooltip. */
  title: string;
  icon: IconName;
  keys: readonly string[];
  line: string;
  /** Why it cannot be made now. */
  obstacle: string | null;
}

/** The toolbar's groups. The keys are those of a browser's own debugger, where it has the same move. */
export function movesOf(session: Session, stepper: Stepper | undefined): Move[][] {
  const { state } = session;
  const unlessPaused = state === "paused" ? null : `The job is ${state}`;
  const unlessResumable =
    unlessPaused ?? (isHeld(session) && !stepper ? "A bad step cannot be committed. Skip it, or repair it" : null);
  const flow: Move[] = [
    {
      id: "continue",
      label: "Continue",
      title: "Continue the job",
      icon: "play",
      keys: ["F8", "Mod+\\"],
      line: "continue",
      obstacle: unlessResumable,
    },
    {
      id: "pause",
      label: "Pause",
      title: "Pause the job before its next run",
      icon: "pause",
      keys: ["F8", "Mod+\\"],
      line: "pause",
      obstacle: state === "running" ? null : `The job is ${state}`,
    },
  ];
  if (stepper) return [flow, stepperMoves(stepper, unlessPaused)];
  const runs: Move[] = [
    {
      id: "run",
      label: "Run",
      title: "Do one run, and keep its tensors",
      icon: "run",
      keys: ["F10", "Mod+'"],
      line: "run",
      obstacle: unlessResumable,
    },
    {
      id: "seek",
      label: "Run until NaN",
      title: "Run until a tensor holds NaN or Inf",
      icon: "seek",
      keys: [],
      line: "run -f has_inf_or_nan",
      obstacle: unlessResumable,
    },
  ];
  const enter: Move = {
    id: "step",
    label: "Step through",
    title: "Step through the run, node by node",
    icon: "into",
    keys: STEP_KEYS,
    line: "invoke_stepper",
    obstacle: unlessPaused,
  };
  const groups = [flow, can(session, "watch") ? runs : [], can(session, "step") ? [enter] : []];
  return groups.filter((group) => group.length > 0);
}

const STEP_KEYS = ["F9", "Mod+;"];

function stepperMoves({ position, next }: Stepper, unlessPaused: string | null): Move[] {
  return [
    {
      id: "step",
      label: "Step",
      title: "Compute the next node",
      icon: "into",
      keys: STEP_KEYS,
      line: "step",
      obstacle: unlessPaused ?? (next === null ? "Every node has been computed" : null),
    },
    {
      id: "back",
      label: "Back",
      title: "Go back over the last node",
      icon: "back",
      keys: ["Shift+F9"],
      line: "back",
      obstacle: unlessPaused ?? (position === 0 ? "No node has been computed" : null),
    },
    {
      id: "exit",
      label: "Exit the stepper",
      title: "Compute the rest of the run, and exit the stepper",
      icon: "out",
      keys: ["F10", "Mod+'"],
      line: "exit_stepper",
      obstacle: unlessPaused,
    },
  ];
}
