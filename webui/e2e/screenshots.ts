// Regenerates the README's picture: `npm run screenshots`.
import { statSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { test } from "./fixtures";
import { ROOT } from "./trainstop";

const MOST_BYTES = 250_000;

test.use({ viewport: { width: 1440, height: 800 } });

test("docs/images/incident.png", async ({ server, ui, page }) => {
  await page.goto(server.link.href);
  await expect(ui.state).toHaveText("paused");
  await ui.command("run -f has_inf_or_nan");
  await ui.button("Clear").click();
  await ui.command("why");
  await ui.command("pt hidden/weights/Variable:0[:3, :4]");
  await expect(ui.tensors.getByRole("table")).toBeVisible();
  await expect(ui.chart).toBeVisible();

  const path = join(ROOT, "docs/images/incident.png");
  await page.screenshot({ path });
  expect(statSync(path).size).toBeLessThan(MOST_BYTES);
});
