import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { expect } from "@playwright/test";
import type { Methods } from "../src/api/types";
import { parseLink } from "../src/lib/link";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const PROGRAM = resolve(ROOT, process.env.TRAINSTOP_BIN ?? "build/trainstop");
const PYTHON = process.env.FRAMEWORKS_PYTHON || "build/frameworks-venv/bin/python";
const LINK = /(http:\S+token=\S+)\s/;

/** The real program, on a free port and with a data folder of its own. */
export class Trainstop {
  private output = "";
  private readonly child: ChildProcess;
  private readonly jobs: ChildProcess[] = [];

  private constructor(
    subcommand: string,
    private readonly dataDir: string,
  ) {
    // Under SSH it would print advice with a second link.
    const env = { ...process.env, SSH_CONNECTION: undefined, SSH_CLIENT: undefined, SSH_TTY: undefined };
    this.child = spawn(PROGRAM, [subcommand, "--port", "0", "--data-dir", dataDir], { cwd: ROOT, env });
    for (const stream of [this.child.stdout, this.child.stderr]) {
      stream?.on("data", (chunk) => {
        this.output += chunk;
      });
    }
  }

  /** Lends a server to `use`, and then checks that it shuts down cleanly. */
  static async run(subcommand: "demo" | "serve", use: (server: Trainstop) => Promise<void>): Promise<void> {
    const server = new Trainstop(subcommand, await mkdtemp(join(tmpdir(), "trainstop-e2e-")));
    const exited = once(server.child, "exit");
    try {
      await expect.poll(() => server.output).toMatch(LINK);
      await use(server);
    } finally {
      for (const job of server.jobs) job.kill("SIGKILL");
      server.child.kill("SIGINT");
      await exited;
      await rm(server.dataDir, { recursive: true });
    }
    expect(server.child.exitCode, server.output).toBe(0);
  }

  /** The link that it printed. */
  get link(): URL {
    return new URL(LINK.exec(this.output)?.[1] ?? "");
  }

  get pid(): number {
    return this.child.pid ?? 0;
  }

  get token(): string {
    return parseLink(this.link).token ?? "";
  }

  async call<Name extends keyof Methods>(
    method: Name,
    params: Methods[Name]["params"],
  ): Promise<Methods[Name]["result"]> {
    const response = await fetch(new URL("api", this.link), {
      method: "POST",
      headers: { Authorization: `Bearer ${this.token}`, "Content-Type": "application/json" },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }),
    });
    const { result, error } = await response.json();
    expect(error).toBeUndefined();
    return result;
  }

  /** Waits until there is one. */
  async newestSession(): Promise<string> {
    const list = async () => (await this.call("session.list", {})).sessions;
    await expect.poll(list).not.toEqual([]);
    return (await list()).reduce((a, b) => (b.created >= a.created ? b : a)).id;
  }

  /** Starts a job by hand, as a user would. */
  train(...args: string[]): ChildProcess {
    return this.attach(PROGRAM, "train", ...args);
  }

  /** Starts the Python that has PyTorch. */
  python(...args: string[]): ChildProcess {
    return this.attach(PYTHON, ...args);
  }

  /** Starts a program that is told of this server. */
  attach(program: string, ...args: string[]): ChildProcess {
    const env = {
      ...process.env,
      TRAINSTOP_URL: this.link.origin,
      TRAINSTOP_TOKEN: this.token,
      PYTHONPATH: join(ROOT, "python"),
    };
    const job = spawn(program, args, { cwd: ROOT, env, stdio: "ignore" });
    this.jobs.push(job);
    return job;
  }
}
