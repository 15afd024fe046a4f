import type { Session } from "../../api/types";
import { CommandButton } from "../../components/CommandButton";
import { Icon } from "../../components/Icon";
import { SplitPane } from "../../components/SplitPane";
import { Empty, Loading } from "../../components/States";
import { hasEnded } from "../../lib/session";
import { hrefOf, route } from "../../state/route";
import { useKeptStops, useStop } from "../../state/use-stop";
import { TensorViewer } from "../viewer/TensorViewer";
import { arrangementOf, choosing } from "./arrangement";
import { TensorList } from "./TensorList";
import "./Tensors.css";

export function TensorsView({ session }: { session: Session }) {
  const stop = useStop(session);
  const kept = useKeptStops().find(({ id }) => id === stop?.id);
  if (stop === null) return <NoStop session={session} />;

  const { params } = route.value;
  const arrangement = arrangementOf(params, stop.live ? Boolean(session.stop?.incident) : Boolean(kept?.incident));
  const chosen = params.tensor;
  return (
    <div class={`tensors-view ${chosen === undefined ? "list-alone" : "with-viewer"}`}>
      <SplitPane name="the list of tensors" size={440}>
        <TensorList key={session.id} id={session.id} stop={stop.id} arrangement={arrangement} chosen={chosen} />
        {chosen !== undefined && (
          <>
            <a class="view-bar tensors-back" href={hrefOf({ params: choosing(params, arrangement, null) })}>
              <Icon name="left" /> All tensors
            </a>
            <TensorViewer session={session} tensor={chosen} />
          </>
        )}
      </SplitPane>
    </div>
  );
}

function NoStop({ session }: { session: Session }) {
  if (session.state === "starting") return <Loading what="the job" />;
  if (session.state === "running") {
    return (
      <Empty title="Tensors appear when the job is paused" icon="grid">
        <CommandButton session={session} line="pause" icon="pause">
          Pause the job
        </CommandButton>
      </Empty>
    );
  }
  return (
    <Empty title="No tensors were kept" icon="grid">
      {hasEnded(session)
        ? "The job has ended, and the server has none of its stops. Start it again, paused, to look inside it."
        : "The job is out of reach, and the server has none of its stops."}
    </Empty>
  );
}
