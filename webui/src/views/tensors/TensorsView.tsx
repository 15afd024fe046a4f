import type { Session } from "../../api/types";
import { TensorPanel } from "./TensorPanel";

export function TensorsView({ session }: { session: Session }) {
  return <TensorPanel session={session} />;
}
