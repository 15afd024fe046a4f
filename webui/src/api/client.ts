import { signal } from "@preact/signals";
import type { Methods, Notification } from "./types";

/** `stale`: the server is out of reach, and the client keeps trying. `refused`: the token is wrong, and it has stopped. */
export type ConnectionState = "connecting" | "live" | "stale" | "refused";

type Answer = { id: number; result: unknown } | { id: number; error: { message: string; data?: Offers } };

interface Offers {
  commands?: string[];
}

/** A call that the server refused. `commands` are those that the message lists as ways out. */
export class Refusal extends Error {
  constructor(
    message: string,
    readonly commands: readonly string[] = [],
  ) {
    super(message);
  }
}

interface PendingCall {
  resolve(result: unknown): void;
  reject(error: Error): void;
}

const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 4000;
const HEARTBEAT_MS = 15_000;

/** What a websocket's subprotocol may hold. The browser throws at anything else, which no token of the server's has. */
const TOKEN_PATTERN = /^[\w.~-]+$/;

/** JSON-RPC over one websocket, which it reopens by itself. */
export class ApiClient {
  readonly state = signal<ConnectionState>("connecting");

  private socket: WebSocket | null = null;
  private readonly pending = new Map<number, PendingCall>();
  private readonly listeners = new Set<(notification: Notification) => void>();
  private nextId = 1;
  private retryMs = FIRST_RETRY_MS;
  private timer: ReturnType<typeof setTimeout> | undefined;
  private closed = false;

  constructor(
    private readonly endpoint: URL,
    private readonly token: string,
  ) {
    if (TOKEN_PATTERN.test(token)) this.connect();
    else this.state.value = "refused";
  }

  /** Rejects with the server's message, or when the connection is lost. A call is never sent twice. */
  call<Name extends keyof Methods>(method: Name, params: Methods[Name]["params"]): Promise<Methods[Name]["result"]> {
    return new Promise((resolve, reject) => {
      if (this.socket === null || this.state.peek() !== "live") {
        reject(new Error("The server is out of reach, so this was not sent."));
        return;
      }
      const id = this.nextId++;
      this.pending.set(id, { resolve, reject });
      this.socket.send(JSON.stringify({ jsonrpc: "2.0", id, method, params }));
    });
  }

  /** Fetches a file that a command exported. Its URL counts from the server's, which a proxy may have moved. */
  async download(url: string): Promise<Blob> {
    const response = await fetch(new URL(`.${url}`, this.endpoint), {
      headers: { Authorization: `Bearer ${this.token}` },
    });
    if (!response.ok) throw new Error((await response.json()).error.message);
    return response.blob();
  }

  /** Returns the function that stops listening, as does `onLive`. */
  onNotification(listener: (notification: Notification) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** Calls `listener` now if the connection is up, and each time that it comes up. Subscriptions must then be renewed. */
  onLive(listener: () => void): () => void {
    return this.state.subscribe((state) => {
      if (state === "live") listener();
    });
  }

  close(): void {
    this.closed = true;
    this.dropSocket();
  }

  private connect(): void {
    const socket = new WebSocket(this.endpoint.href.replace(/^http/, "ws"), ["trainstop.api", `bearer.${this.token}`]);
    this.socket = socket;
    socket.onopen = () => {
      this.retryMs = FIRST_RETRY_MS;
      this.expectTraffic();
      this.state.value = "live";
    };
    socket.onmessage = (message: MessageEvent<string>) => {
      this.expectTraffic();
      this.receive(JSON.parse(message.data));
    };
    socket.onclose = () => void this.recover();
    this.after(HEARTBEAT_MS, () => void this.recover());
  }

  private receive(message: Answer | Notification): void {
    if ("method" in message) {
      for (const listener of this.listeners) listener(message);
      return;
    }
    const call = this.pending.get(message.id);
    this.pending.delete(message.id);
    if ("error" in message) call?.reject(new Refusal(message.error.message, message.error.data?.commands));
    else call?.resolve(message.result);
  }

  /** A dead tunnel or a sleeping laptop closes nothing, so a quiet server is asked a question and must answer it. */
  private expectTraffic(): void {
    this.after(HEARTBEAT_MS, () => {
      this.after(HEARTBEAT_MS, () => void this.recover());
      // Any answer will do, even an error.
      this.call("session.list", {}).catch(() => undefined);
    });
  }

  private async recover(): Promise<void> {
    this.dropSocket();
    if (this.state.peek() === "live") this.state.value = "stale";
    const refused = await this.tokenIsRefused();
    if (this.closed) return;
    this.state.value = refused ? "refused" : "stale";
    if (refused) return;
    this.after(this.retryMs, () => this.connect());
    this.retryMs = Math.min(this.retryMs * 2, LAST_RETRY_MS);
  }

  /** A browser does not say why a websocket failed. Over HTTP, a wrong token and a dead server differ. */
  private async tokenIsRefused(): Promise<boolean> {
    try {
      const response = await fetch(this.endpoint, {
        method: "POST",
        headers: { Authorization: `Bearer ${this.token}`, "Content-Type": "application/json" },
        body: JSON.stringify({ jsonrpc: "2.0", id: 0, method: "session.list", params: {} }),
        signal: AbortSignal.timeout(HEARTBEAT_MS),
      });
      return response.status === 401;
    } catch {
      return false;
    }
  }

  private dropSocket(): void {
    clearTimeout(this.timer);
    if (this.socket !== null) {
      this.socket.onopen = this.socket.onmessage = this.socket.onclose = null;
      this.socket.close();
      this.socket = null;
    }
    for (const call of this.pending.values()) {
      call.reject(new Error("The connection was lost before the answer came. The command may still have run."));
    }
    this.pending.clear();
  }

  /** One timer serves for retries and heartbeats, as the client only ever waits for one thing. */
  private after(milliseconds: number, action: () => void): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(action, milliseconds);
  }
}
