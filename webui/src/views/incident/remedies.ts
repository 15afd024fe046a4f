import type { Incident, Session, Warning } from "../../api/types";
import { formatCount, plural } from "../../lib/format";

/** A way to get a held job running: console lines, of which the last is `continue`. */
export interface Remedy {
  id: "skip-records" | "skip" | "rewind-slower" | "slower" | "continue";
  title: string;
  /** What it does, and why that suits the fault. */
  reason: string;
  lines: string[];
  /** The step that it goes back to. Steps are given up then, so it asks first. */
  rewindsTo?: number;
}

const USUAL_REWIND = 100;
export const USUAL_FACTOR = 0.1;
/** Up to this many records, the data is the likelier culprit. With more, it is the weights. */
const FEW_RECORDS = 3;

/** Kinds of fault, and rules, that mostly come of weights that earlier steps drove too far. */
const OF_WEIGHTS = new Set(
  (
    "divergence overflow exp_overflow gradient_overflow optimiser_overflow running_statistics log_of_zero bad_parameter " +
    "exploding_gradient update_ratio dead_units saturated_units"
  ).split(" "),
);
const OF_ONE_BATCH = new Set(["loss_spike", "gradient_spike"]);

/** What the job can do at its stop. */
export function powersOf({ stop, capabilities = [] }: Session) {
  const can = (capability: string) => stop !== null && capabilities.includes(capability);
  const repair = can("repair") && stop?.stepper === undefined;
  return {
    repair,
    replay: can("replay"),
    skipRecords: repair && can("records"),
    rewind: repair && can("snapshots") && (stop?.run.step ?? 0) > 0 && stop?.run.is_loose !== true,
    skip: can("guard") && stop?.computed === true && stop.run.is_training,
    resume: can("pause") && stop?.incident !== true,
  };
}

/** Back to before anything began to grow, and at least the usual way. */
export function rewindTarget(step: number, incident: Incident | null): number {
  const starts = incident?.explanation?.trends.map((trend) => trend.first_step) ?? [];
  return Math.max(0, Math.min(step - USUAL_REWIND, ...starts));
}

/** All that the job can do about its incident or its rule's warning, the most promising first. */
export function remediesFor(session: Session, incident: Incident | null, warning: Warning | null): Remedy[] {
  const can = powersOf(session);
  const step = session.stop?.run.step ?? 0;
  const kind = incident?.explanation?.kind ?? warning?.rule ?? "";
  const records = incident?.records?.length ?? 0;
  const target = rewindTarget(step, incident);
  const blamesRecords = records > 0 && (records <= FEW_RECORDS || kind === "bad_input");
  const blamesWeights = incident?.weights_intact === false || (OF_WEIGHTS.has(kind) && !blamesRecords);

  const skipRecords: Remedy = {
    id: "skip-records",
    title: `Skip ${records === 1 ? "the record" : plural(records, "record")} and continue`,
    reason: `Leaves ${records === 1 ? "this record" : "these records"} out of every batch from now on. ${can.replay ? "No step is lost." : "This step is dropped."}`,
    lines: ["skip records", "continue"],
  };
  const skip: Remedy = {
    id: "skip",
    title: "Skip the step and continue",
    reason: "Drops this batch's update, and keeps the weights as they are. The fault may come again.",
    lines: ["skip", "continue"],
  };
  const rewindSlower: Remedy = {
    id: "rewind-slower",
    title: "Rewind, lower the rate and continue",
    reason: `The weights are the likely cause, so skipping seldom helps. This goes back to step ${formatCount(target)}, at a tenth of the rate.`,
    lines: [`rewind to ${target}`, `scale_lr ${USUAL_FACTOR}`, "continue"],
    rewindsTo: target,
  };
  const slower: Remedy = {
    id: "slower",
    title: "Lower the rate and continue",
    reason: "Goes on at a tenth of the rate. This job cannot go back to earlier weights.",
    lines: [...(incident ? ["skip"] : []), `scale_lr ${USUAL_FACTOR}`, "continue"],
  };
  const resume: Remedy = {
    id: "continue",
    title: "Continue",
    reason: "Every value is finite, so the step can commit as it is.",
    lines: ["continue"],
  };

  const offers: [Remedy, boolean][] = [
    [rewindSlower, blamesWeights && can.rewind],
    [slower, blamesWeights && !can.rewind && can.repair && step > 0 && (can.skip || can.resume)],
    [skipRecords, blamesRecords && can.skipRecords],
    [resume, can.resume && !OF_ONE_BATCH.has(kind)],
    [skip, can.skip],
    [resume, can.resume && OF_ONE_BATCH.has(kind)],
  ];
  return offers.filter(([, isOpen]) => isOpen).map(([remedy]) => remedy);
}

/** As typed into a form. A null `target` asks for no rewind. */
export interface Repair {
  target: string | null;
  factor: string;
  resumes: boolean;
}

/** The lines that make a repair, or null if a field is out of range or it would change nothing. */
export function repairLines({ stop }: Session, repair: Repair): string[] | null {
  const factor = Number(repair.factor);
  if (!(factor > 0 && Number.isFinite(factor))) return null;
  const scale = factor === 1 ? [] : [`scale_lr ${factor}`];
  const resume = repair.resumes ? ["continue"] : [];
  if (repair.target === null) {
    // A new rate cannot mend the held step's loss, and an incident never commits.
    return scale.length === 0 ? null : [...(repair.resumes && stop?.incident ? ["skip"] : []), ...scale, ...resume];
  }
  const isStep = /^\d+$/.test(repair.target) && Number(repair.target) <= (stop?.run.step ?? 0);
  return isStep ? [`rewind to ${Number(repair.target)}`, ...scale, ...resume] : null;
}
