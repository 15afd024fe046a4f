import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { ApiClient } from "../api/client";
import { SessionStore } from "./sessions";
import { Transcript } from "./transcript";

/** All that the page knows of its server under one token. */
export class Server {
  readonly client: ApiClient;
  readonly store: SessionStore;
  private readonly transcripts = new Map<string, Transcript>();

  constructor(token: string) {
    this.client = new ApiClient(new URL("api", document.baseURI), token);
    this.store = new SessionStore(this.client);
  }

  transcript(id: string): Transcript {
    const transcript = this.transcripts.get(id) ?? new Transcript();
    this.transcripts.set(id, transcript);
    return transcript;
  }

  /**
   * Runs a line in a session's console. Buttons and links come this way too, so each shows the command that it stands for.
   * With `ifStop` the server refuses it if the job has left that stop.
   */
  async run(id: string, line: string, ifStop?: number): Promise<void> {
    const guard = ifStop === undefined ? {} : { if_stop: ifStop };
    await this.transcript(id).record(line, this.client.call("session.command", { id, line, ...guard }));
    await this.store.refresh(id);
  }
}

export const ServerContext = createContext<Server | null>(null);

export function useServer(): Server {
  const server = useContext(ServerContext);
  if (server === null) throw new Error("useServer needs a ServerContext above it");
  return server;
}

export function useIsLive(): boolean {
  return useServer().client.state.value === "live";
}
