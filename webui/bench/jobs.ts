import { expect } from "@playwright/test";
import type { Trainstop } from "../e2e/trainstop";
import type { CommandData, Methods } from "../src/api/types";

export const LONG_RUN = "bench/browser/long_run.json";

/** Starts a job, gives it those console lines, and resolves to its id once it is at rest and its stops are on the disk. */
export async function prepare(
  server: Trainstop,
  job: Methods["session.create"]["params"],
  ...lines: string[]
): Promise<string> {
  const { id } = await server.call("session.create", { pause_timeout: "never", ...job });
  const patience = { timeout: 600_000 };
  await expect
    .poll(async () => (await server.call("session.wait", { id, timeout: 60 })).state, patience)
    .not.toMatch(/starting|running/);
  for (const line of lines) await server.call("session.command", { id, line });
  await expect
    .poll(async () => (await look(server, id, "stops")).stops.map(({ values }) => values), patience)
    .not.toContain("copying");
  return id;
}

export async function look<Name extends keyof CommandData>(
  server: Trainstop,
  id: string,
  line: Name,
): Promise<CommandData[Name]> {
  return (await server.call("session.command", { id, line })).data as CommandData[Name];
}
