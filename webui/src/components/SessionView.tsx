import type { Session } from "../api/types";
import { ChartPanel } from "./ChartPanel";
import { Console } from "./Console";
import { EndNotice } from "./EndNotice";
import { IncidentBanner } from "./IncidentBanner";
import { SessionHeader } from "./SessionHeader";
import { TensorPanel } from "./TensorPanel";
import { WarningNotice } from "./WarningNotice";
import "./SessionView.css";

export function SessionView({ session }: { session: Session }) {
  return (
    <>
      <SessionHeader session={session} />
      <IncidentBanner session={session} />
      <EndNotice session={session} />
      <WarningNotice session={session} />
      <div class="panels">
        <Console session={session} />
        <ChartPanel session={session} />
        <TensorPanel session={session} />
      </div>
    </>
  );
}
