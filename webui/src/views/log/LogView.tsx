import type { Session } from "../../api/types";
import { SplitPane } from "../../components/SplitPane";
import { JobOutput } from "./JobOutput";
import { Journal } from "./Journal";
import "./LogView.css";

export function LogView({ session }: { session: Session }) {
  return (
    <SplitPane key={session.id} name="the journal" fixed="second" size={400}>
      <JobOutput session={session} />
      <Journal session={session} />
    </SplitPane>
  );
}
