import { join } from "node:path";
import { expect } from "@playwright/test";
import { test } from "./fixtures";
import { ROOT } from "./trainstop";

const MARKUP = `<img src=x onerror="alert('&amp;#%')">`;

test.use({ subcommand: "serve" });

test("a job's names, source and log are text in every view", async ({ server, ui, page }) => {
  server.attach(join(ROOT, ".venv/bin/python"), "tests/server/markup_job.py", MARKUP);
  await ui.open("tensors");
  await expect(ui.heading).toHaveText(MARKUP);
  await ui.tensors.getByRole("link", { name: `${MARKUP}:0` }).click();
  await page.reload();
  const viewer = page.getByRole("region", { name: "Tensor viewer" });
  await viewer.getByRole("button", { name: "Next NaN" }).click();
  await expect(viewer.getByRole("status", { name: "Value" })).toHaveText("[0, 1] = NaN");
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    viewer.getByRole("button", { name: /tensor as .npy/ }).click(),
  ]);
  expect(download.suggestedFilename()).toMatch(/^[^<>"]+\.npy$/);

  for (const tab of ["Graph", "Source", "Charts", "Log"]) {
    await ui.tab(tab).click();
    await expect(page).toHaveURL(new RegExp(`view=${tab}`, "i"));
    await ui.settled();
    await expect(page.locator(".view")).toContainText(tab === "Source" ? `y = ${MARKUP}` : MARKUP);
    await expect(page.locator('img[src="x"]')).toHaveCount(0);
  }
  await page.keyboard.press("0");
  await expect(page.getByRole("table")).toContainText(MARKUP);
  await expect(page.locator('img[src="x"]')).toHaveCount(0);
});
