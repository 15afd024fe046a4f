import type { Incident, Session, Stop, Summary } from "../src/api/types";

export function summary(fields: Partial<Summary> = {}): Summary {
  const counts = { count: 10, nan: 0, positive_inf: 0, negative_inf: 0, negative: 0, zero: 0 };
  return { ...counts, min: 1, max: 2, mean: 1.5, variance: 0.25, ...fields };
}

export function stopAt(step: number, computed: boolean): Stop {
  const run = { number: step + 1, step, is_training: true, fetches: [], feeds: [] };
  return { id: 1, reason: "run", deadline: null, run, description: "", computed };
}

export function incidentAt(step: number): Incident {
  const origin = { op: "Log", tensor: "Log:0", file: null, line: null };
  return { step, rank: 0, phase: "forward", ...origin, samples: [], chain: [], weights_intact: true, summary: "" };
}

export function session(id: string, fields: Partial<Session> = {}): Session {
  const job = { id, name: id, framework: "engine", ranks: 1, labels: {}, created: 0, host: null, hosted: true };
  const unset = { stop: null, exit_status: null, incident: null, loss: null, message: null, output: null };
  return { ...job, ...unset, state: "running", step: 0, ...fields };
}
