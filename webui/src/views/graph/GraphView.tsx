import type { Session } from "../../api/types";
import { Empty } from "../../components/States";

export function GraphView({ session }: { session: Session }) {
  return <Empty title={session.name} />;
}
