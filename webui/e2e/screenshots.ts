// `npm run screenshots` regenerates the pictures in docs/images/, and puts every view in each look in webui/screenshots/.
import { statSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import type { ViewId } from "../src/lib/link";
import { type Debugger, heldTest as test } from "./fixtures";
import { ROOT } from "./trainstop";

const MOST_BYTES = 250_000;

const VIEWS: Record<ViewId, Record<string, string>> = {
  incident: {},
  tensors: { tensor: "cross_entropy/Log:0" },
  graph: {},
  source: {},
  charts: {},
  control: {},
  log: {},
};

const LOOKS = {
  light: { colorScheme: "light" },
  dark: { colorScheme: "dark" },
  phone: { viewport: { width: 390, height: 800 }, hasTouch: true, isMobile: true },
} as const;

async function show(ui: Debugger, view: ViewId): Promise<void> {
  await ui.open(view, VIEWS[view]);
  await expect(ui.tab(view)).toHaveAttribute("aria-current", "page");
  await ui.settled();
}

for (const [look, options] of Object.entries(LOOKS)) {
  test.describe(look, () => {
    test.use(options);
    test(`every view, ${look}`, async ({ ui, page }) => {
      const save = (name: string) => page.screenshot({ path: join(ROOT, `webui/screenshots/${name}-${look}.png`) });
      for (const view of Object.keys(VIEWS) as ViewId[]) {
        await show(ui, view);
        await save(view);
      }
      await page.keyboard.press("Control+k");
      await page.keyboard.type("soft");
      await expect(page.getByRole("option", { name: /^Softmax:0/ })).toBeVisible();
      await save("palette");
      await page.keyboard.press("Escape");
      await page.keyboard.press("?");
      await save("shortcuts");
      await page.keyboard.press("Escape");
      await page.getByRole("link", { name: "trainstop: all sessions" }).click();
      await expect(page.getByRole("main").getByRole("link", { name: "debug_mnist" })).toBeVisible();
      await save("sessions");
    });
  });
}

test("the pictures in the docs", async ({ ui, page }) => {
  for (const view of ["incident", "tensors", "graph"] as const) {
    await show(ui, view);
    const path = join(ROOT, `docs/images/${view}.png`);
    await page.screenshot({ path });
    expect(statSync(path).size).toBeLessThan(MOST_BYTES);
  }
});
