// From what the form holds to a job that is under way, or to an error that can be shown in the form.
import type { ApiClient } from "../../api/client";
import type { Methods, Session } from "../../api/types";
import { messageOf } from "../../lib/format";

const LOOKS_AT_A_START = 12;
const LOOK_SECONDS = 0.25;

export function parseSpec(text: string): Record<string, unknown> {
  let spec: unknown;
  try {
    spec = JSON.parse(text.replace(/^\uFEFF/, " "));
  } catch (error) {
    throw new Error(`This is not JSON: ${messageOf(error)}`);
  }
  if (typeof spec === "object" && spec !== null && !Array.isArray(spec)) return spec as Record<string, unknown>;
  throw new Error('A spec is a JSON object, with the keys "version", "input", "model" and "train".');
}

/** The line of a spec's text that an error is about, from 1, or null where that is not certain. */
export function lineOfError(text: string, message: string): number | null {
  const lines = text.split("\n");
  if (message.startsWith("This is not JSON")) {
    const line = /\bline (\d+) column/.exec(message)?.[1];
    const position = /\bat position (\d+)/.exec(message)?.[1];
    return line ? Number(line) : position ? text.slice(0, Number(position)).split("\n").length : null;
  }
  const key = /^the spec, at ("(?:[^"\\]|\\.)*")/.exec(message)?.[1];
  if (key === undefined) return null;
  const hasKey = (line: string) => line.replace(/"\s+:/g, '":').includes(`${key}:`);
  const index = lines.findIndex(hasKey);
  return index >= 0 && !lines.slice(index + 1).some(hasKey) ? index + 1 : null;
}

/** As `--set` takes it. */
export function paramText(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** A job that fails before its first step, as it does when its data is missing, is an error and leaves no session. */
export async function start(client: ApiClient, params: Methods["session.create"]["params"]): Promise<Session> {
  let session = await client.call("session.create", params);
  const isSettingUp = () => session.state === "starting" || (session.state === "running" && session.loss === null);
  for (let look = 0; look < LOOKS_AT_A_START && isSettingUp(); look++) {
    session = await client.call("session.wait", { id: session.id, timeout: LOOK_SECONDS });
  }
  if (session.state !== "failed" || session.loss !== null || session.incident !== null) return session;
  await client.call("session.delete", { id: session.id });
  throw new Error(session.message ?? session.output ?? "The job failed as it started.");
}
