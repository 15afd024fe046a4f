import type { Session } from "../../api/types";
import { IncidentBanner } from "./IncidentBanner";

export function IncidentView({ session }: { session: Session }) {
  return <IncidentBanner session={session} />;
}
