import type { Session } from "../../api/types";
import { Empty } from "../../components/States";
import { can, hasEnded } from "../../lib/session";
import { Breakpoints } from "./editors/Breakpoints";
import { Filters } from "./editors/Filters";
import { Hyperparameters } from "./editors/Hyperparameters";
import { Rules } from "./editors/Rules";
import { Watches } from "./editors/Watches";
import "./ControlView.css";

export function ControlView({ session }: { session: Session }) {
  if (session.state === "starting") {
    return (
      <Empty title="The job is starting" icon="wait">
        Its hyperparameters, breakpoints and rules show here once it has connected.
      </Empty>
    );
  }
  const isSteerable = !hasEnded(session);
  const hasInstruments = !isSteerable || can(session, "instruments");
  return (
    <div key={session.id} class="control-view">
      {!isSteerable && (
        <p class="control-note">
          The job is {session.state === "lost" ? "out of reach" : "over"}, so it has no hyperparameters or rules to
          change. Filters still work on its kept stops.
        </p>
      )}
      <div class="control-columns">
        <div>
          {isSteerable && can(session, "repair") && <Hyperparameters session={session} />}
          {hasInstruments && <Breakpoints session={session} />}
          {hasInstruments && <Watches session={session} />}
          <Filters session={session} />
        </div>
        {isSteerable && can(session, "rules") && (
          <div>
            <Rules session={session} />
          </div>
        )}
      </div>
    </div>
  );
}
