import { computed, signal } from "@preact/signals";
import type { ApiClient } from "../api/client";
import type { Notification, Session } from "../api/types";
import { messageOf } from "../lib/format";
import { byAttention } from "../lib/session";

/** Many running jobs each report several times a second. The page is drawn again for them at most this often. */
const PROGRESS_REST_MS = 200;

/** Every session on the server, kept current from its events. It lives as long as its client. */
export class SessionStore {
  private readonly byId = signal<ReadonlyMap<string, Session> | null>(null);

  /** null until the first list has come. */
  readonly sessions = computed(() => this.byId.value && byAttention(this.byId.value.values()));
  readonly error = signal<string | null>(null);

  /** Answers and events can overtake each other, so an answer is dropped if an event came after its question. */
  private eventCount = 0;
  private readonly lastEvent = new Map<string, { count: number; session: Session | null }>();

  /** What running jobs have reported during a rest. */
  private readonly progress = new Map<string, Session>();
  private isResting = false;

  constructor(private readonly client: ApiClient) {
    client.onNotification((notification) => this.apply(notification));
    client.onLive(() => void this.load());
  }

  private async load(): Promise<void> {
    try {
      const asked = this.eventCount;
      await Promise.all([this.client.call("events.subscribe", {}), this.client.call("metrics.subscribe", {})]);
      const { sessions } = await this.client.call("session.list", {});
      const byId = new Map(sessions.map((session) => [session.id, session]));
      for (const [id, event] of this.lastEvent) {
        if (event.count <= asked) continue;
        if (event.session === null) byId.delete(id);
        else byId.set(id, event.session);
      }
      this.progress.clear();
      this.byId.value = byId;
      this.error.value = null;
    } catch (error) {
      this.error.value = messageOf(error);
    }
  }

  /** A command moves the deadline of a pause, which is no change of state and so has no event of its own. */
  async refresh(id: string): Promise<void> {
    const asked = this.eventCount;
    // After a failure the last known session stays, and reconnecting loads them all.
    const session = await this.client.call("session.get", { id }).catch(() => null);
    if (session !== null && (this.lastEvent.get(id)?.count ?? 0) <= asked) this.put(session);
  }

  private apply({ method, params }: Notification): void {
    if (method === "metrics") {
      const session = this.progress.get(params.session) ?? this.byId.value?.get(params.session);
      const step = params.steps.at(-1);
      // Late metrics must not turn back the step of a job that has stopped since.
      if (session?.state !== "running" || step === undefined) return;
      const loss = params.series.loss?.at(-1) ?? session.loss;
      this.progress.set(session.id, { ...session, step: step + 1, loss, rate: params.rate });
      if (!this.isResting) this.showProgress();
    } else if (params.type === "session.deleted") {
      this.lastEvent.set(params.session, { count: ++this.eventCount, session: null });
      this.drop(params.session);
    } else if (params.type === "session.created" || params.type === "session.state") {
      this.lastEvent.set(params.session, { count: ++this.eventCount, session: params.data });
      this.put(params.data);
    } else {
      void this.refresh(params.session);
    }
  }

  private showProgress(): void {
    this.isResting = this.progress.size > 0;
    if (!this.isResting) return;
    this.byId.value = new Map([...(this.byId.value ?? []), ...this.progress]);
    this.progress.clear();
    setTimeout(() => this.showProgress(), PROGRESS_REST_MS);
  }

  private drop(id: string): void {
    this.progress.delete(id);
    const rest = new Map(this.byId.value);
    if (rest.delete(id)) this.byId.value = rest;
  }

  private put(session: Session): void {
    this.progress.delete(session.id);
    if (this.byId.value !== null) this.byId.value = new Map(this.byId.value).set(session.id, session);
  }
}
