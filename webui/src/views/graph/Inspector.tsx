import type { ComponentChildren } from "preact";
import type { CommandData, Session, Tensor } from "../../api/types";
import { HealthBar, NonFiniteFlags } from "../../components/Health";
import { Icon } from "../../components/Icon";
import { Failure, Loading } from "../../components/States";
import { formatCount, formatFloat, formatPlace, formatShape, formatShare } from "../../lib/format";
import { command } from "../../lib/quote";
import { hrefOf } from "../../state/route";
import { useServer } from "../../state/server";
import type { Breakpoints } from "../../state/use-breakpoints";
import { useQuery } from "../../state/use-query";
import type { ShownStop } from "../../state/use-stop";
import { formatTime, type Picture, totalTime } from "./model";
import { NodeCommands } from "./NodeCommands";
import "./Inspector.css";

const MOST_LISTED = 100;

interface Props {
  session: Session;
  stop: ShownStop;
  /** The selected node, as the address names it. */
  name: string;
  picture: Picture;
  breakpoints: Breakpoints;
  hrefOfNode(name: string): string;
  onClose(): void;
}

export function Inspector(props: Props) {
  const { session, stop, name, onClose } = props;
  const server = useServer();
  const query = useQuery(`${session.id} ${stop.id} ${name}`, () =>
    server.look<"node_info">(session.id, command`ni ${name} --stop ${stop.id}`),
  );
  const node = query.status === "error" ? undefined : query.previous;
  return (
    <aside class="graph-inspector" aria-label="Selected node" aria-busy={query.status === "loading"}>
      <div class="view-bar">
        <h2>{node?.name ?? name}</h2>
        <button type="button" class="button quiet" aria-label="Close the node" title="Close (Esc)" onClick={onClose}>
          <Icon name="cross" />
        </button>
      </div>
      {query.status === "error" && <Failure title="This node cannot be shown" error={query.error} />}
      {query.status === "loading" && !node && <Loading what="the node" />}
      {node && <Details {...props} node={node} />}
    </aside>
  );
}

type NodeInfo = CommandData["node_info"];

function Details({ session, stop, picture, breakpoints, hrefOfNode, node }: Props & { node: NodeInfo }) {
  const item = picture.items.find(({ kind, name }) => kind === "node" && name === node.name);
  const total = totalTime(picture);
  const attributes = Object.entries(node.attributes);
  const neighbours = (title: string, names: readonly string[]) => (
    <Section title={title} count={names.length}>
      <ul>
        {names.slice(0, MOST_LISTED).map((name, i) => (
          <li key={i}>
            <a href={hrefOfNode(name)}>
              <code>{name}</code>
            </a>
          </li>
        ))}
        {names.length > MOST_LISTED && <li class="dim">and {formatCount(names.length - MOST_LISTED)} more</li>}
      </ul>
    </Section>
  );
  return (
    <div class="graph-details">
      <NodeCommands
        id={session.id}
        node={node.name}
        breakpoints={breakpoints}
        isPending={stop.live && Boolean(item?.pending)}
      />
      {picture.origin?.node === node.name && <p class="graph-origin">The fault began here.</p>}
      <dl>
        <Fact name="Op">{node.op}</Fact>
        {node.file !== null && (
          <Fact name="Source">
            <a
              href={hrefOf({ view: "source", params: { file: node.file, line: String(node.line ?? 1) } })}
              title={node.file}
            >
              {formatPlace(node.file, node.line)}
            </a>
          </Fact>
        )}
        {node.device !== "" && <Fact name="Device">{node.device}</Fact>}
        {typeof item?.time_us === "number" && total > 0 && (
          <Fact name="Time">
            {formatTime(item.time_us)} <span class="dim">({formatShare(item.time_us, total)} of the run)</span>
          </Fact>
        )}
      </dl>
      <section>
        <h3>Values</h3>
        {node.tensors.slice(0, MOST_LISTED).map((tensor) => (
          <Output key={tensor.name} tensor={tensor} />
        ))}
        {node.tensors.length === 0 && (
          <p class="dim">{item?.pending ? "The stepper has yet to compute it." : "None at this stop."}</p>
        )}
      </section>
      {neighbours("Inputs", node.inputs)}
      {neighbours("Used by", node.recipients)}
      {neighbours("Runs after", node.control_inputs)}
      {neighbours("Runs before", node.control_recipients)}
      <Section title="Attributes" count={attributes.length}>
        <dl>
          {attributes.map(([key, value]) => (
            <Fact key={key} name={key}>
              <code>{value}</code>
            </Fact>
          ))}
        </dl>
      </Section>
    </div>
  );
}

function Output({ tensor: { name, dtype, shape, summary } }: { tensor: Tensor }) {
  const [min, max] = [formatFloat(summary.min), formatFloat(summary.max)];
  return (
    <a class="graph-output" href={hrefOf({ view: "tensors", params: { tensor: name } })}>
      <code>{name}</code>
      <span class="dim">
        {dtype} {formatShape(shape)}
      </span>
      <span>
        <HealthBar summary={summary} />
        {min !== "NaN" && <span>{min === max ? min : `${min} to ${max}`}</span>}
        <NonFiniteFlags summary={summary} />
      </span>
    </a>
  );
}

function Fact({ name, children }: { name: string; children: ComponentChildren }) {
  return (
    <>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </>
  );
}

function Section({ title, count, children }: { title: string; count: number; children: ComponentChildren }) {
  if (count === 0) return null;
  return (
    <section>
      <h3>{title}</h3>
      {children}
    </section>
  );
}
