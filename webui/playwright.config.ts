import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { defineConfig } from "@playwright/test";

function findChromium(): string {
  const folders = process.env.PATH?.split(delimiter) ?? [];
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const found = process.env.CHROMIUM ?? names.flatMap((name) => folders.map((at) => join(at, name))).find(existsSync);
  if (found === undefined) throw new Error("Chromium is not on PATH. Install it, or set CHROMIUM to its program.");
  return found;
}

export default defineConfig({
  testDir: "e2e",
  // Each test trains a real model, which takes the machine's cores.
  workers: 1,
  timeout: 90_000,
  expect: { timeout: 20_000 },
  forbidOnly: true,
  reporter: "list",
  use: {
    viewport: { width: 1440, height: 900 },
    screenshot: "only-on-failure",
    // Text without coloured fringes suits any screen, and makes smaller pictures.
    launchOptions: { executablePath: findChromium(), args: ["--disable-gpu", "--disable-quic", "--disable-lcd-text"] },
  },
  projects: [
    { name: "e2e", testMatch: "*.spec.ts", testIgnore: "e2e/pytorch/*" },
    { name: "pytorch", testDir: "e2e/pytorch", testMatch: "*.spec.ts" },
    { name: "bench", testDir: "bench", testMatch: "*.bench.ts", timeout: 0 },
    { name: "screenshots", testMatch: "screenshots.ts" },
  ],
});
