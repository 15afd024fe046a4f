import { expect } from "@playwright/test";
import { type Debugger, heldTest, test } from "./fixtures";

const rowsOf = (ui: Debugger) => ui.tensors.getByRole("row").filter({ has: ui.page.getByRole("gridcell") });

heldTest("the list opens on the damage, and filters, sorts and folds through the address", async ({ ui, page }) => {
  const rows = rowsOf(ui);
  const viewer = page.getByRole("region", { name: "Tensor viewer" });
  await ui.open("tensors");
  await expect(rows.first()).toContainText(/^cross_entropy\/Log:0.*-Inf/);
  await ui.expectAccessible();

  await ui.tensors.getByRole("grid").press("/");
  await expect(ui.tensors.getByRole("searchbox")).toBeFocused();
  await page.keyboard.type("HIDDEN variable");
  await ui.tensors.getByRole("button", { name: "Shape" }).click();
  await expect(rows.first()).toContainText(/hidden\/weights\/Variable.*\(784, 500\)/);
  await ui.tensors.getByRole("combobox").selectOption("Variables");
  await expect(rows).toHaveText([/^hidden\/weights\/Variable:0/, /^hidden\/biases\/Variable:0/]);

  await ui.tensors.getByRole("searchbox").press("ArrowDown");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await expect(viewer).toContainText("hidden/biases/Variable:0");
  await expect(rows.nth(1)).toHaveAttribute("aria-selected", "true");
  await page.goBack();
  await expect(viewer).toBeHidden();
  await expect(rows).toHaveCount(2);

  await ui.tensors.getByRole("searchbox").fill("<img src=x>");
  await expect(ui.tensors).toContainText("No tensor matches “<img src=x>”");

  await ui.open("tensors", { layout: "tree", tensor: "hidden/biases/Variable:0" });
  const chosen = ui.tensors.getByRole("row", { selected: true });
  await expect(chosen).toBeInViewport();
  await ui.expectAccessible();
  await chosen.click();
  await page.keyboard.press("ArrowLeft");
  await page.keyboard.press("ArrowLeft");
  await expect(chosen).toBeHidden();
  await page.keyboard.press("ArrowRight");
  await expect(chosen).toBeVisible();
});

test.describe(() => {
  test.use({ subcommand: "serve" });

  test("thousands of tensors are fetched as they come into sight", async ({ ui, page, server }) => {
    const spec = {
      version: 1,
      input: { format: "synthetic", x: { shape: [2] } },
      blocks: { step: { arguments: "x", formulas: { output: "dense(x, 2)" } } },
      model: { layer: "repeat(150, step, x)", loss: "mean(layer)" },
      train: { minimize: "loss", optimizer: "adam" },
    };
    const { id } = await server.call("session.create", { spec, paused: true });
    await server.call("session.command", { id, line: "run" });
    const { total } = await server.call("tensor.list", { id, limit: 1 });
    const last = (await server.call("tensor.list", { id, offset: total - 1 })).rows[0]?.label ?? "";
    expect(total).toBeGreaterThan(2000);

    const rows = rowsOf(ui);
    await ui.open("tensors", { tensor: last });
    await expect(ui.tensors.getByRole("row", { selected: true })).toBeInViewport();
    expect(await rows.count()).toBeLessThan(80);
    await ui.tensors.getByRole("grid").press("Home");
    await expect(rows.first()).toHaveAttribute("aria-rowindex", "2");

    await page.setViewportSize({ width: 390, height: 800 });
    await expect(ui.tensors).toBeHidden();
    await page.getByRole("link", { name: "All tensors" }).click();
    await expect(rows.first()).toBeVisible();
  });
});
