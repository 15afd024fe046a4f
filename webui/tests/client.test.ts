import { expect, test, vi } from "vitest";
import { ApiClient } from "../src/api/client";
import { connectedClient, FakeSocket } from "./fake-socket";

test("the token travels as a subprotocol, never in the URL", () => {
  connectedClient();
  expect(FakeSocket.latest.url).toBe("wss://host.invalid/prefix/api");
  expect(FakeSocket.latest.protocols).toEqual(["trainstop.api", "bearer.secret"]);
});

test("answers find their calls in any order", async () => {
  const client = connectedClient();
  const slow = expect(client.call("session.get", { id: "a" })).rejects.toThrow("no session a");
  const quick = client.call("session.list", {});
  await FakeSocket.latest.answer("session.list", { sessions: [] });
  expect(await quick).toEqual({ sessions: [] });
  await FakeSocket.latest.deliver({ id: FakeSocket.latest.requests[0]?.id, error: { message: "no session a" } });
  await slow;
});

test("a lost connection fails its calls, and reopens without sending them again", async () => {
  const client = connectedClient();
  const onLive = vi.fn();
  client.onLive(onLive);
  const lost = expect(client.call("session.command", { id: "a", line: "run" })).rejects.toThrow("may still have run");
  FakeSocket.latest.close();
  expect(client.state.value).toBe("stale");
  await lost;
  await expect(client.call("session.list", {})).rejects.toThrow("not sent");

  await vi.advanceTimersByTimeAsync(1000);
  FakeSocket.latest.onopen?.();
  expect(client.state.value).toBe("live");
  expect(onLive).toHaveBeenCalledTimes(2);
  expect(FakeSocket.latest.requests).toEqual([]);
});

test("a quiet server is asked, and only one that does not answer counts as gone", async () => {
  const client = connectedClient();
  await vi.advanceTimersByTimeAsync(20_000);
  await FakeSocket.latest.answer("session.list", { sessions: [] });
  await vi.advanceTimersByTimeAsync(20_000);
  expect(client.state.value).toBe("live");
  await vi.advanceTimersByTimeAsync(20_000);
  expect(client.state.value).toBe("stale");
});

test("a refused token is not tried again", async () => {
  vi.stubGlobal("fetch", () => Promise.resolve({ status: 401 }));
  const client = connectedClient();
  FakeSocket.latest.close();
  await vi.advanceTimersByTimeAsync(60_000);
  expect(client.state.value).toBe("refused");
  expect(FakeSocket.opened).toHaveLength(1);
});

test("a token that no subprotocol can hold is refused without a connection", () => {
  expect(new ApiClient(new URL("http://host.invalid/api"), "two words").state.value).toBe("refused");
  expect(FakeSocket.opened).toEqual([]);
});
