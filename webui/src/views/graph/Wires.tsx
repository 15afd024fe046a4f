import { type Drawing, trace } from "./drawing";
import { curveThrough } from "./geometry";

const KINDS = ["plain", "selected", "fault"];

/** Edges stop at the frame of an open scope. Those of the fault and of the selected node go on to their nodes. */
export function Wires({ drawing }: { drawing: Drawing }) {
  const { edges, path, revealed } = drawing.picture;
  const selected = edges.filter(({ from, to }) => from === revealed?.item || to === revealed?.item);
  const line = (kind: string, curve: string, control = false) => (
    <path class={`graph-wire ${kind}${control ? " control" : ""}`} d={curve} marker-end={`url(#graph-arrow-${kind})`} />
  );
  return (
    <svg class="graph-wires" width={drawing.width} height={drawing.height} aria-hidden="true">
      {KINDS.map((kind) => (
        <marker
          key={kind}
          id={`graph-arrow-${kind}`}
          class={kind}
          markerUnits="userSpaceOnUse"
          markerWidth="8"
          markerHeight="8"
          refX="7"
          refY="4"
          orient="auto"
        >
          <path d="M0 0.5 8 4 0 7.5z" />
        </marker>
      ))}
      {[...drawing.wires.values()].map((wire) => line("plain", curveThrough(wire.points), wire.control))}
      {selected.map(({ from, to, control }) => line("selected", curveThrough(trace(drawing, from, to)), control))}
      {path.slice(1).map((to, i) => line("fault", curveThrough(trace(drawing, path[i] ?? to, to))))}
    </svg>
  );
}
