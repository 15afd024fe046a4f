import { useState } from "preact/hooks";
import type { GraphItem, Session } from "../../api/types";
import { Icon } from "../../components/Icon";
import { Segmented } from "../../components/Segmented";
import { Empty, Failure, Loading } from "../../components/States";
import { useActions } from "../../state/actions";
import { amend, hrefOf, navigate, useParam } from "../../state/route";
import { useServer } from "../../state/server";
import { useBreakpoints } from "../../state/use-breakpoints";
import { useQuery } from "../../state/use-query";
import { useSteady } from "../../state/use-steady";
import { type ShownStop, useStop } from "../../state/use-stop";
import { Canvas } from "./Canvas";
import { draw } from "./drawing";
import { Inspector } from "./Inspector";
import { Legend } from "./Legend";
import { type Colouring, formatOpen, lineageOf, openScopes, parseOpen } from "./model";
import { Search } from "./Search";
import "./GraphView.css";

const COLOURINGS = [
  { value: "health", label: "Health", title: "Colour by the values that each node made" },
  { value: "time", label: "Time", title: "Colour by the time that each node took" },
] as const;

export function GraphView({ session: latest }: { session: Session }) {
  const session = useSteady(latest);
  const stop = useStop(session);
  return stop ? <GraphAtStop key={session.id} session={session} stop={stop} /> : <NoGraph session={session} />;
}

function NoGraph({ session }: { session: Session }) {
  const server = useServer();
  if (session.state === "starting" || session.state === "paused") return <Loading what="the graph" />;
  return (
    <Empty title="No graph to show" icon="graph">
      <p>A job sends its graph when it stops, and the server has no stop of this one.</p>
      {session.state === "running" && (
        <button type="button" class="button" title="Runs: pause" onClick={() => server.enter(session.id, "pause")}>
          <Icon name="pause" />
          Pause to see the graph
        </button>
      )}
    </Empty>
  );
}

function GraphAtStop({ session, stop }: { session: Session; stop: ShownStop }) {
  const { client } = useServer();
  const [node, open] = [useParam("node"), useParam("open")];
  const colouring: Colouring = useParam("colour") === "time" ? "time" : "health";
  const breakpoints = useBreakpoints(session);
  const [summons, setSummons] = useState(0);
  // Scopes open by themselves for the stepper, except at a stop where the user has closed one.
  const [closedAt, setClosedAt] = useState<number>();
  const followsStepper = stop.live && session.stop?.stepper !== undefined && closedAt !== stop.id;
  const params = {
    id: session.id,
    stop: stop.id,
    open: parseOpen(open),
    reveal: node,
    reveal_landmarks: open === undefined || followsStepper,
    locate: breakpoints.nodes,
  };
  const query = useQuery(JSON.stringify(params), () => client.call("graph.get", params).then(draw));
  const drawing = query.previous;
  const picture = drawing?.picture;
  // While an answer is awaited, the address is ahead of the picture.
  const opened = picture && (query.status === "ready" || open === undefined) ? openScopes(picture) : params.open;

  // What is open goes into the address with a selection, so that no scope closes under the user's hand.
  const selection = (name: string | null) => ({ params: { node: name, open: formatOpen(opened) } });
  function summon(name: string): void {
    navigate(selection(name));
    if (name === node) setSummons(summons + 1);
  }

  function close(isClosing: (position: number) => boolean): void {
    if (!picture) return;
    const isHidden = (position: number) => lineageOf(picture.items, position).some(isClosing);
    const kept = picture.items.filter((item, position) => item.open && !isHidden(position));
    const keepsNode = picture.revealed !== null && !isHidden(picture.revealed.item);
    setClosedAt(stop.id);
    amend({ open: formatOpen(kept.map(({ name }) => name)), node: keepsNode ? (node ?? null) : null });
  }

  function activate(item: GraphItem): void {
    if (item.kind === "node") navigate(selection(item.name));
    else if (item.open) close((position) => picture?.items[position] === item);
    else amend({ open: formatOpen([...opened, item.name]) });
  }

  const closedScopes = picture?.items.filter((item) => item.kind !== "node" && !item.open) ?? [];
  const buttons = [
    {
      id: "graph.origin",
      title: "Fault's origin",
      icon: "alert",
      keys: ["o"],
      enabled: Boolean(picture?.origin),
      isShown: Boolean(picture?.origin),
      run: () => picture?.origin && summon(picture.origin.node),
    },
    {
      id: "graph.next",
      title: "Stepper's node",
      icon: "run",
      enabled: Boolean(picture?.next),
      isShown: Boolean(picture?.next),
      run: () => picture?.next && summon(picture.next.node),
    },
    {
      id: "graph.open",
      title: "Open a level",
      icon: "down",
      enabled: closedScopes.length > 0 && !picture?.cut,
      isShown: true,
      run: () => amend({ open: formatOpen([...opened, ...closedScopes.map(({ name }) => name)]) }),
    },
    {
      id: "graph.close",
      title: "Close all",
      icon: "up",
      enabled: opened.length > 0,
      isShown: true,
      run: () => close((position) => picture?.items[position]?.open === true),
    },
  ] as const;
  const deselect = () => navigate(selection(null));
  useActions([
    ...buttons.map((button) => ({ ...button, group: "Graph" })),
    ...(node
      ? [{ id: "graph.deselect", title: "Close the node", group: "Graph", keys: ["Escape"], run: deselect }]
      : []),
  ]);

  if (query.status === "error") {
    return <Failure title="The graph could not be shown" error={query.error} retry={query.retry} />;
  }
  if (!drawing || !picture) return <Loading what="the graph" />;
  if (picture.nodes === 0) {
    return (
      <Empty title="The graph is empty" icon="graph">
        The job reported no nodes at this stop.
      </Empty>
    );
  }
  return (
    <section class="graph-view" aria-label="Graph" aria-busy={query.status === "loading"}>
      <div class="view-bar">
        <Search id={session.id} stop={stop.id} onPick={summon} />
        <Segmented
          label="Colour by"
          value={colouring}
          options={COLOURINGS}
          onChange={(value) => amend({ colour: value === "time" ? value : null })}
        />
        <span class="spacer" />
        {buttons
          .filter(({ isShown }) => isShown)
          .map(({ id, title, icon, enabled, run }) => (
            <button
              key={id}
              type="button"
              class="button quiet"
              title={title}
              aria-disabled={!enabled}
              onClick={() => enabled && run()}
            >
              <Icon name={icon} />
              <span class="graph-button-text">{title}</span>
            </button>
          ))}
      </div>
      <div class="graph-body">
        <div class="graph-main">
          <Canvas drawing={drawing} colouring={colouring} summons={summons} onActivate={activate} />
          <Legend picture={picture} colouring={colouring} />
        </div>
        {node !== undefined && (
          <Inspector
            session={session}
            stop={stop}
            name={node}
            picture={picture}
            breakpoints={breakpoints}
            hrefOfNode={(name) => hrefOf(selection(name))}
            onClose={deselect}
          />
        )}
      </div>
    </section>
  );
}
