import { useEffect, useMemo } from "preact/hooks";
import { keepToken, token } from "../state/route";
import { Server, ServerContext } from "../state/server";
import { TokenPage } from "./TokenPage";
import { Workspace } from "./Workspace";

export function App() {
  return token.value === null ? <TokenPage refused={false} /> : <Connection key={token.value} token={token.value} />;
}

function Connection({ token }: { token: string }) {
  const server = useMemo(() => new Server(token), [token]);
  useEffect(() => {
    server.client.onLive(keepToken);
    return () => server.client.close();
  }, [server]);

  if (server.client.state.value === "refused") return <TokenPage refused />;
  return (
    <ServerContext.Provider value={server}>
      <Workspace />
    </ServerContext.Provider>
  );
}
