// Whether the page or the server grows while a job reports steps as fast as it can.
import { readFile } from "node:fs/promises";
import { expect } from "@playwright/test";
import { test } from "../e2e/fixtures";
import { LONG_RUN } from "./jobs";
import { printTable, setting } from "./report";

const MINUTES = setting("BENCH_MINUTES", 10);
const SAMPLES = 10;

async function residentMiB(pid: number): Promise<number> {
  return Number(/^VmRSS:\s*(\d+)/m.exec(await readFile(`/proc/${pid}/status`, "utf8"))?.[1]) / 1024;
}

test.use({ subcommand: "serve" });

test("memory over a long live run", async ({ server, ui, page }) => {
  const { id } = await server.call("session.create", { spec: LONG_RUN, max_steps: 1e12, threads: 1 });
  await ui.open("charts");
  await expect(page.locator(".view canvas").first()).toBeVisible();
  const devtools = await page.context().newCDPSession(page);
  const rows: string[][] = [];
  for (let sample = 1; sample <= SAMPLES; sample++) {
    await page.waitForTimeout((MINUTES * 60_000) / SAMPLES);
    await devtools.send("HeapProfiler.collectGarbage");
    // Typed arrays lie outside the heap proper.
    const { usedSize, backingStorageSize } = await devtools.send("Runtime.getHeapUsage");
    const { nodes, jsEventListeners } = await devtools.send("Memory.getDOMCounters");
    const { state, step } = await server.call("session.get", { id });
    expect(state).toBe("running");
    rows.push([
      ((sample * MINUTES) / SAMPLES).toFixed(1),
      String(step),
      ((usedSize + backingStorageSize) / 2 ** 20).toFixed(1),
      String(nodes),
      String(jsEventListeners),
      (await residentMiB(server.pid)).toFixed(1),
    ]);
  }
  const heads = ["Minutes", "Steps", "The page's heap, MiB", "DOM nodes", "Listeners", "The server, MiB"];
  printTable("the charts of a running job", heads, rows);
});
