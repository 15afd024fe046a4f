import type { Session } from "../../api/types";
import { ChartPanel } from "./ChartPanel";

export function ChartsView({ session }: { session: Session }) {
  return <ChartPanel session={session} />;
}
