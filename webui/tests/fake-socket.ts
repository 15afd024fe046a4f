// For unit tests, which must choose the order and timing of messages. The tests in e2e/ use the real server.
import { afterEach, beforeEach, vi } from "vitest";
import { ApiClient } from "../src/api/client";

export class FakeSocket {
  static opened: FakeSocket[] = [];

  onopen?: () => void;
  onclose?: () => void;
  onmessage?: (message: { data: string }) => void;
  readonly requests: { id: number; method: string }[] = [];

  constructor(
    readonly url: string,
    readonly protocols: string[],
  ) {
    FakeSocket.opened.push(this);
  }

  static get latest(): FakeSocket {
    const socket = FakeSocket.opened.at(-1);
    if (socket === undefined) throw new Error("no socket was opened");
    return socket;
  }

  send(text: string): void {
    this.requests.push(JSON.parse(text));
  }

  close(): void {
    this.onclose?.();
  }

  async deliver(message: object): Promise<void> {
    this.onmessage?.({ data: JSON.stringify(message) });
    await vi.advanceTimersByTimeAsync(0);
  }

  /** Answers the latest call of `method`. */
  answer(method: string, result: object): Promise<void> {
    return this.deliver({ id: this.requests.filter((request) => request.method === method).at(-1)?.id, result });
  }
}

export function connectedClient(): ApiClient {
  const client = new ApiClient(new URL("https://host.invalid/prefix/api"), "secret");
  FakeSocket.latest.onopen?.();
  return client;
}

beforeEach(() => {
  FakeSocket.opened = [];
  vi.useFakeTimers();
  vi.stubGlobal("WebSocket", FakeSocket);
  vi.stubGlobal("fetch", () => Promise.reject(new TypeError("unreachable")));
});

afterEach(() => {
  vi.useRealTimers();
});
