import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { ApiClient } from "../api/client";
import type { CommandData, Event, Export, RichText } from "../api/types";
import { exportsOf, saveFile } from "../lib/download";
import { messageOf } from "../lib/format";
import { SessionStore } from "./sessions";
import { Transcript } from "./transcript";

const RECALLED_COMMANDS = 20;

/** All that the page knows of its server under one token. */
export class Server {
  readonly client: ApiClient;
  readonly store: SessionStore;
  /** How others in a session see this page. */
  private readonly name = `browser-${Math.random().toString(16).slice(2, 6)}`;
  private readonly transcripts = new Map<string, Transcript>();

  constructor(token: string) {
    this.client = new ApiClient(new URL("api", document.baseURI), token);
    this.store = new SessionStore(this.client);
    this.client.onNotification(({ method, params }) => method === "event" && this.witness(params));
  }

  transcript(id: string): Transcript {
    const transcript = this.transcripts.get(id) ?? new Transcript();
    this.transcripts.set(id, transcript);
    return transcript;
  }

  /** Brings in what others ran while this page was not listening. After a failure, the next connection does. */
  async recall(id: string): Promise<void> {
    const history = await this.client.call("session.history", { id, limit: RECALLED_COMMANDS }).catch(() => null);
    for (const event of history?.events ?? []) this.witness(event);
  }

  /**
   * Runs a line in a session's console. Buttons and links come this way too, so each shows the command that it stands for.
   * With `ifStop` the server refuses it if the job has left that stop. Resolves to whether the line leaves the console.
   */
  async run(id: string, line: string, ifStop?: number): Promise<boolean> {
    return (await this.send(id, line, ifStop)).leaves;
  }

  private async send(id: string, line: string, ifStop?: number): Promise<{ leaves: boolean; error: string | null }> {
    const guard = ifStop === undefined ? {} : { if_stop: ifStop };
    let leaves = false;
    const answer = async () => {
      // The page learns the new stop before it shows the answer, so that the next line names that stop.
      const { rich, data } = await this.client
        .call("session.command", { id, line, client: this.name, ...guard })
        .finally(() => this.store.refresh(id));
      leaves = "leave" in data && data.leave === true;
      const failures = await Promise.all(exportsOf(data).map((file) => this.save(file)));
      return [...rich, ...failures.flat()];
    };
    const error = await this.transcript(id).record(line, answer());
    return { leaves, error };
  }

  /** Runs a line that was typed or clicked. It is meant for the stop on the screen, unless an earlier one is moving the job. */
  enter(id: string, line: string): Promise<boolean> {
    return this.run(id, line, this.stopOnScreen(id));
  }

  /** As `enter`, for a control that shows a failure in place. Resolves to the error, or null. */
  async attempt(id: string, line: string, ifStop = this.stopOnScreen(id)): Promise<string | null> {
    return (await this.send(id, line, ifStop)).error;
  }

  private stopOnScreen(id: string): number | undefined {
    if (this.transcript(id).isWaiting) return undefined;
    return this.store.sessions.peek()?.find((session) => session.id === id)?.stop?.id;
  }

  /** A command's data, for a view. It is not echoed and does not extend a pause: `look<"stops">(id, "stops")`. */
  async look<Name extends keyof CommandData>(id: string, line: string): Promise<CommandData[Name]> {
    const { data } = await this.client.call("session.command", { id, line, passive: true });
    return data as CommandData[Name];
  }

  /** Resolves to the lines that tell of a failure, if there was one. */
  private async save({ name, url, path }: Export): Promise<RichText> {
    try {
      saveFile(name, await this.client.download(url));
      return [];
    } catch (error) {
      return [
        [{ text: `${name} was not downloaded: ${messageOf(error)}. The server put it at ${path}`, style: "error" }],
      ];
    }
  }

  private witness(event: Event): void {
    if (event.type !== "command" || event.data.client === this.name) return;
    this.transcripts.get(event.session)?.witness(event.cursor, event.data);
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
