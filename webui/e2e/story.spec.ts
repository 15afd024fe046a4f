import { expect } from "@playwright/test";
import { type Debugger, test } from "./fixtures";

async function findTheNaN(ui: Debugger): Promise<void> {
  await expect(ui.state).toHaveText("paused");
  await expect(ui.page.getByText("run #1: 1 fetch (accuracy/accuracy/Mean:0); 2 feeds")).toBeVisible();

  const listing = await ui.command("run");
  await expect(ui.tensors.getByRole("row", { name: /^Softmax:0/ })).toContainText("(10000, 10)");
  await listing.getByRole("button", { name: "Softmax:0", exact: true }).click();
  const softmax = await ui.answer("pt Softmax:0");
  await expect(softmax).toContainText("(10000, 10)");
  await expect(softmax).toContainText(/\[\[ *\d\.\d+/);

  const matches = await ui.command("run -f has_inf_or_nan");
  await expect(matches.getByRole("button", { name: /:\d+$/ }).first()).toHaveText("cross_entropy/Log:0");
  await expect(ui.incident).toContainText("weights intact");
  await ui.tab("Tensors").click();
  await expect(ui.tensors.getByRole("row").nth(1)).toContainText(/^cross_entropy\/Log:0.*-Inf/);

  const weights = await ui.command("pt hidden/weights/Variable:0");
  await expect(weights).toContainText("(784, 500)");
  await expect(weights).toContainText(/\[\[ *-?\d\.\d+/);
  await expect(weights).not.toContainText(/\b(nan|inf)\b/i);

  // The print is shortened, so the table vouches for all 392,000.
  await ui.tensors.getByRole("searchbox").fill("hidden/weights/Variable:0");
  await ui.tensors.getByRole("combobox").selectOption("Variables");
  await expect(ui.tensors.getByRole("img").first()).toHaveAccessibleName(/^[\d,]+ negative, [\d,]+ positive$/);
}

test("the demo stops at the log of zero, with its weights still finite", async ({ server, ui, page }) => {
  await page.goto(server.link.href);
  await findTheNaN(ui);
});

test("the same story plays through a forwarded port", async ({ tunnel, ui, page }) => {
  await page.goto(tunnel.link);
  await findTheNaN(ui);
});
