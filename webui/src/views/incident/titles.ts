import type { Incident } from "../../api/types";

const TITLES = new Map(
  Object.entries({
    log_of_zero: "Log of zero",
    mean_of_nothing: "Mean of no elements",
    out_of_domain: "An input out of range",
    infinite_slope: "An infinite slope",
    unselected_branch: "NaN from a branch that was not taken",
    masked_row: "A fully masked row",
    leaked_mask: "A mask leaked into the loss",
    exp_overflow: "An exponential overflowed",
    optimiser_overflow: "The optimiser overflowed",
    running_statistics: "Bad running statistics",
    divergence: "Training diverged",
    bad_input: "NaN or Inf in the batch",
    bad_parameter: "NaN or Inf in a variable",
    injected: "An injected value is not finite",
    not_reproduced: "A fault that did not come again",
    other_rank: "A fault on another rank",
    untraced: "A fault that could not be traced",
  }),
);

/** "loss_spike" as "Loss spike". */
export function inWords(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
}

export function titleOf({ explanation }: Incident): string {
  const kind = explanation?.kind || "a step is not finite";
  return TITLES.get(kind) ?? inWords(kind);
}

export const PHASES: Record<Incident["phase"], string> = {
  input: "in the input",
  parameter: "before the step",
  forward: "in the forward pass",
  backward: "in the backward pass",
  update: "in the update",
};
