import type { Session } from "../api/types";
import { confirm } from "../components/Dialog";
import { formatCount } from "../lib/format";
import { showConsole } from "./layout";
import type { Server } from "./server";

export function confirmStop(name: string): Promise<boolean> {
  return confirm({
    title: `Stop ${name}?`,
    message:
      "The job ends with the weights that it has now, and cannot be resumed from here. A held step is not committed.",
    action: "Stop the job",
  });
}

/** Ends the job, after asking. */
export async function stopJob(server: Server, { id, name, state }: Session): Promise<void> {
  if (!(await confirmStop(name))) return;
  // A job that is not paused may be hung or still starting, and only the method can end such a one.
  const force = async () => {
    const { step } = await server.client.call("session.stop", { id });
    return [[{ text: `Stopped at step ${formatCount(step)}.` }]];
  };
  const error = await (state === "paused" ? server.attempt(id, "stop") : server.transcript(id).record("stop", force()));
  if (error !== null) showConsole();
}
