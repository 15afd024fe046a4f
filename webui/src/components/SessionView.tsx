import type { Session } from "../api/types";
import { Console } from "./Console";
import { EndNotice } from "./EndNotice";
import { IncidentBanner } from "./IncidentBanner";
import { LossPanel } from "./LossPanel";
import { SessionHeader } from "./SessionHeader";
import { TensorPanel } from "./TensorPanel";
import "./SessionView.css";

export function SessionView({ session }: { session: Session }) {
  return (
    <>
      <SessionHeader session={session} />
      <IncidentBanner session={session} />
      <EndNotice session={session} />
      <div class="panels">
        <Console session={session} />
        <LossPanel session={session} />
        <TensorPanel session={session} />
      </div>
    </>
  );
}
