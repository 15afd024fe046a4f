import type { Session } from "../../api/types";
import { Empty } from "../../components/States";

export function LogView({ session }: { session: Session }) {
  return <Empty title={session.name} />;
}
