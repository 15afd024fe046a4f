// Stopping and deleting. Each asks first, and rejects if the server refuses.
import type { ApiClient } from "../../api/client";
import type { Session } from "../../api/types";
import { confirm } from "../../components/Dialog";
import { plural } from "../../lib/format";
import { confirmStop } from "../../state/stop-job";

/** Deletions that are sent together share a write to the server's disk. */
const DELETIONS_AT_ONCE = 16;

export async function stopSession(client: ApiClient, { id, name }: Session): Promise<void> {
  if (!(await confirmStop(name))) return;
  await client.call("session.stop", { id });
}

export async function deleteSessions(client: ApiClient, sessions: readonly Session[]): Promise<void> {
  const only = sessions.length === 1 ? sessions[0] : undefined;
  const many = plural(sessions.length, "session");
  const agreed = await confirm({
    title: `Delete ${only?.name ?? many}?`,
    message: `${only ? "Its" : "Their"} charts, logs and kept stops are removed from the server for good. Checkpoints and bundles stay where they are.`,
    action: `Delete ${only ? "the session" : many}`,
  });
  if (!agreed) return;
  // One that is refused, such as a lost job that has come back, does not hold up the rest.
  const refusals: unknown[] = [];
  for (let first = 0; first < sessions.length; first += DELETIONS_AT_ONCE) {
    const batch = sessions.slice(first, first + DELETIONS_AT_ONCE);
    await Promise.all(batch.map(({ id }) => client.call("session.delete", { id }).catch((why) => refusals.push(why))));
  }
  if (refusals.length > 0) throw refusals[0];
}
