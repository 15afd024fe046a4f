import { useState } from "preact/hooks";
import { Icon } from "../../components/Icon";
import { command } from "../../lib/quote";
import { useActions } from "../../state/actions";
import { perform } from "../../state/perform";
import { useIsLive, useServer } from "../../state/server";
import type { Breakpoints } from "../../state/use-breakpoints";

interface Props {
  id: string;
  node: string;
  breakpoints: Breakpoints;
  /** The stepper has yet to compute it. */
  isPending: boolean;
}

/** What the job can be told to do about a node. */
export function NodeCommands({ id, node, breakpoints, isPending }: Props) {
  const server = useServer();
  const canCompute = useIsLive() && isPending;
  const [refusal, setRefusal] = useState<string | null>(null);
  const isSet = breakpoints.isOn([node]);
  const toggle = () => breakpoints.toggle([node], node);
  const compute = () => perform(server, id, [command`cont ${node}`]).then(setRefusal);
  useActions([
    {
      id: "graph.break",
      title: "Set or remove the node's breakpoint",
      group: "Graph",
      keys: ["b"],
      enabled: breakpoints.canSet,
      run: toggle,
    },
    { id: "graph.compute", title: "Compute up to the node", group: "Graph", enabled: canCompute, run: compute },
  ]);

  const failure = breakpoints.failure ?? refusal;
  if (!breakpoints.canSet && !canCompute) return null;
  return (
    <div class="actions">
      {breakpoints.canSet && (
        <button type="button" class="button" title="Stop at each run that computes this node (B)" onClick={toggle}>
          <span class={isSet ? "graph-breakpoint" : "graph-breakpoint unset"} />
          {isSet ? "Remove breakpoint" : "Set breakpoint"}
        </button>
      )}
      {canCompute && (
        <button type="button" class="button" onClick={compute}>
          <Icon name="seek" />
          Compute to here
        </button>
      )}
      {failure !== null && (
        <p class="graph-refusal" role="alert">
          {failure}
        </p>
      )}
    </div>
  );
}
