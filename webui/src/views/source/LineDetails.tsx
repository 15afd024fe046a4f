import type { Methods, SourceLine } from "../../api/types";
import { HealthBar, NonFiniteFlags } from "../../components/Health";
import { Empty, Failure, Loading } from "../../components/States";
import { formatCount, formatShape, plural } from "../../lib/format";
import { hrefOf } from "../../state/route";
import { useServer } from "../../state/server";
import type { Breakpoints } from "../../state/use-breakpoints";
import { useQuery } from "../../state/use-query";
import { BreakpointButton } from "./BreakpointButton";

type MadeNode = Methods["source.line"]["result"]["nodes"][number];

const PHASES = { forward: "Forward", backward: "Gradients", update: "Update" };

interface Props {
  id: string;
  stop: number;
  file: string;
  line: SourceLine | undefined;
  breakpoints: Breakpoints;
}

/** The nodes and tensors that the chosen line made. */
export function LineDetails({ id, stop, file, line, breakpoints }: Props) {
  const { client } = useServer();
  const made = useQuery(line?.nodes ? `${stop} ${line.line} ${file}` : null, () =>
    client.call("source.line", { id, stop, file, line: line?.line ?? 1 }),
  );

  function body() {
    if (!line?.nodes) {
      return (
        <Empty title={line ? `Line ${line.line} made no tensors` : "No line is chosen"} icon="code">
          The lines that did have a mark beside their number.
        </Empty>
      );
    }
    if (made.status === "error") return <Failure error={made.error} retry={made.retry} />;
    if (made.status === "loading") return <Loading />;
    const { nodes, count } = made.data;
    return (
      <>
        <h3>
          Line {line.line} made {plural(count, "node")}
          {count > nodes.length && <span class="dim">, of which {formatCount(nodes.length)} are listed</span>}
        </h3>
        {Object.entries(PHASES).map(([phase, title]) => {
          const group = nodes.filter((node) => node.phase === phase);
          return (
            group.length > 0 && (
              <div key={phase}>
                <h4>{title}</h4>
                <ul>
                  {group.map((node) => (
                    <NodeRow key={node.name} node={node} breakpoints={breakpoints} />
                  ))}
                </ul>
              </div>
            )
          );
        })}
      </>
    );
  }

  return (
    <section class="source-details" aria-label="What the line made">
      {body()}
    </section>
  );
}

function NodeRow({ node: { name, op, tensors }, breakpoints }: { node: MadeNode; breakpoints: Breakpoints }) {
  const graphLink = (
    <a class="dim" href={hrefOf({ view: "graph", params: { node: name } })} title="Show in the graph">
      {op}
    </a>
  );
  return (
    <li>
      <BreakpointButton breakpoints={breakpoints} nodes={[name]} target={name} label={`Breakpoint on ${name}`} />
      {tensors.length === 0 && (
        <div class="source-tensor">
          <code>{name}</code>
          <span>{graphLink} not computed at this stop</span>
        </div>
      )}
      {tensors.map((tensor) => (
        <div key={tensor.name} class="source-tensor">
          <a href={hrefOf({ view: "tensors", params: { tensor: tensor.name } })}>
            <code>{tensor.name}</code>
          </a>
          <span>
            {graphLink}
            {formatShape(tensor.shape)}
            <span class="spacer" />
            <NonFiniteFlags summary={tensor.summary} />
            <HealthBar summary={tensor.summary} />
          </span>
        </div>
      ))}
    </li>
  );
}
