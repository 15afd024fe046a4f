// Links from the evidence to the other views. They name the incident's stop, so they outlast the job's moving on.
import { hrefOf } from "../../state/route";

function linkAt(view: "tensors" | "graph" | "source", stop: number | undefined, params: Record<string, string | null>) {
  return hrefOf({ view, params: { stop: stop === undefined ? null : String(stop), ...params } });
}

export function tensorHref(stop: number | undefined, tensor: string, at?: string): string {
  // A rule names a variable by its node.
  return linkAt("tensors", stop, { tensor: /:\d+$/.test(tensor) ? tensor : `${tensor}:0`, at: at || null });
}

export function graphHref(stop: number | undefined, tensor: string): string {
  return linkAt("graph", stop, { node: tensor.replace(/:\d+$/, "") });
}

export function sourceHref(stop: number | undefined, file: string, line: number | null): string {
  return linkAt("source", stop, { file, line: line === null ? null : String(line) });
}
