import { expect } from "@playwright/test";
import { test } from "./fixtures";

test("a rule's warning shows above the console, and the gradient norm is charted", async ({ server, ui, page }) => {
  await ui.open();
  await ui.command('rule add high "loss > 0"');
  const warnings = page.getByRole("region", { name: "Warnings" });
  await expect(warnings).toBeHidden();

  await ui.command("continue");
  await expect(warnings).toContainText("high at step 0. loss > 0 is true.");
  await expect(await ui.command("rule list")).toContainText("loss_spike");
  await page.getByRole("combobox", { name: "Series" }).selectOption("gradient_norm");
  await expect(page.getByRole("img", { name: /^gradient_norm over/ })).toBeVisible();
});
