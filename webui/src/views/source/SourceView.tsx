import type { Session } from "../../api/types";
import { Empty, Failure, Loading } from "../../components/States";
import { command } from "../../lib/quote";
import { useParam } from "../../state/route";
import { useServer } from "../../state/server";
import { useQuery } from "../../state/use-query";
import { type ShownStop, useStop } from "../../state/use-stop";
import { useStepper } from "../control/use-stepper";
import { SourceFile } from "./SourceFile";
import "./SourceView.css";

export function SourceView({ session }: { session: Session }) {
  const stop = useStop(session);
  if (stop !== null) return <Files key={session.id} session={session} stop={stop} />;
  return (
    <Empty title="No source yet" icon="code">
      A job sends its source when it first stops. Pause it to see the code and what each line made.
    </Empty>
  );
}

function Files({ session, stop }: { session: Session; stop: ShownStop }) {
  const server = useServer();
  const named = useParam("file");
  const listing = useQuery(String(stop.id), () => server.look<"list_source">(session.id, `ls --stop ${stop.id}`));
  const next = useStepper(session)?.next ?? null;
  const isFollowing = stop.live && named === undefined && next !== null;
  const nextNode = useQuery(isFollowing ? next : null, () =>
    server.look<"node_info">(session.id, command`ni ${next ?? ""}`),
  );
  if (listing.status === "error") return <Failure error={listing.error} retry={listing.retry} />;
  if (listing.previous === undefined) return <Loading what="the source" />;
  const files = listing.previous.files.map(({ file }) => file);
  const likely = (isFollowing && nextNode.previous?.file) || session.incident?.file;
  const file = named ?? files.find((each) => each === likely) ?? files[0];
  if (file !== undefined) return <SourceFile session={session} stop={stop} files={files} file={file} />;
  return (
    <Empty title="No source is known" icon="code">
      No node of this graph says which file made it.
    </Empty>
  );
}
