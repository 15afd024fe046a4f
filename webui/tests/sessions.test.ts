import { expect, test, vi } from "vitest";
import type { Session } from "../src/api/types";
import { byAttention, isHeld } from "../src/lib/session";
import { SessionStore } from "../src/state/sessions";
import { connectedClient, FakeSocket } from "./fake-socket";
import { incidentAt, session, stopAt } from "./samples";

function announce(data: Session): Promise<void> {
  return FakeSocket.latest.deliver({ method: "event", params: { session: data.id, type: "session.state", data } });
}

async function storeAwaitingItsList(): Promise<SessionStore> {
  const store = new SessionStore(connectedClient());
  await FakeSocket.latest.answer("events.subscribe", { cursor: 0 });
  await FakeSocket.latest.answer("metrics.subscribe", {});
  return store;
}

test("held jobs come first, finished ones last, and among equals the newest", () => {
  const sessions = [
    session("finished", { state: "finished", created: 9 }),
    session("old", { created: 1 }),
    session("new", { created: 2 }),
    session("failed", { state: "failed" }),
    session("paused", { state: "paused", stop: stopAt(0, false), created: 5 }),
    session("held", { state: "paused", stop: stopAt(3, true), incident: incidentAt(3) }),
  ];
  expect(byAttention(sessions).map(({ id }) => id)).toEqual(["held", "paused", "failed", "new", "old", "finished"]);
});

test("an incident that was skipped does not hold a later pause", () => {
  expect(isHeld(session("a", { state: "paused", stop: stopAt(4, true), incident: incidentAt(3) }))).toBe(false);
});

test("an answer that an event has overtaken does not undo the event", async () => {
  const store = await storeAwaitingItsList();
  await announce(session("a", { state: "paused" }));
  await FakeSocket.latest.answer("session.list", { sessions: [session("a")] });
  expect(store.sessions.value?.[0]?.state).toBe("paused");

  void store.refresh("a");
  await announce(session("a", { state: "finished" }));
  await FakeSocket.latest.answer("session.get", session("a"));
  expect(store.sessions.value?.[0]?.state).toBe("finished");
});

test("metrics move a running job on, and leave a paused one alone", async () => {
  const store = await storeAwaitingItsList();
  await FakeSocket.latest.answer("session.list", { sessions: [session("a")] });
  const metrics = { method: "metrics", params: { session: "a", steps: [5, 6], series: { loss: [0.7, 0.6] } } };
  await FakeSocket.latest.deliver(metrics);
  expect(store.sessions.value?.[0]).toMatchObject({ step: 7, loss: 0.6 });

  await announce(session("a", { state: "paused", step: 9 }));
  await FakeSocket.latest.deliver(metrics);
  expect(store.sessions.value?.[0]?.step).toBe(9);
});

test("a burst of metrics is shown together, and never over a later state", async () => {
  const store = await storeAwaitingItsList();
  await FakeSocket.latest.answer("session.list", { sessions: [session("a"), session("b")] });
  const report = (id: string, step: number) =>
    FakeSocket.latest.deliver({ method: "metrics", params: { session: id, steps: [step], series: {} } });
  const steps = () => store.sessions.value?.map(({ id, step }) => `${id}${step}`).sort();
  await Promise.all([
    report("a", 0),
    report("a", 1),
    report("b", 1),
    announce(session("b", { state: "paused", step: 5 })),
  ]);
  await vi.waitFor(() => expect(steps()).toEqual(["a2", "b5"]));
});

test("a session that is deleted while the list is on its way stays deleted", async () => {
  const store = await storeAwaitingItsList();
  await FakeSocket.latest.deliver({ method: "event", params: { session: "a", type: "session.deleted", data: {} } });
  await FakeSocket.latest.answer("session.list", { sessions: [session("a"), session("b")] });
  expect(store.sessions.value?.map(({ id }) => id)).toEqual(["b"]);
});
