import { expect } from "@playwright/test";
import { test } from "./fixtures";

test.use({ subcommand: "serve" });

const spec = {
  version: 1,
  input: { format: "synthetic", x: { shape: [4] } },
  blocks: {
    layer: {
      arguments: "x, index",
      formulas: { hidden: "dense(x, 4)", output: "hidden / (index - 7)" },
    },
  },
  model: { "encoder/layer": "repeat(16, layer, x)", loss: "mean(layer)" },
  train: { minimize: "loss", optimizer: "adam" },
};

test("an incident in a deep model shows its layer, and both ends of its chain", async ({ server, ui, page }) => {
  await server.call("session.create", { spec });
  await ui.open();
  await expect(ui.incident.getByRole("alert")).toContainText("encoder/layer_7/output/Div");

  const links = ui.incident.getByRole("listitem");
  await expect(links).toHaveCount(6);
  await expect(links.last()).toContainText("loss/Mean:0");
  await expect(links.last()).toBeInViewport();
  await ui.incident.getByRole("button", { name: /^\d+ more$/ }).click();
  await expect(links.filter({ hasText: "encoder/layer_12/hidden/MatMul:0" })).toHaveCount(1);

  const rows = ui.tensors.getByRole("row");
  await expect(rows.nth(1)).toHaveText("encoder/layer_7/output/");
  await rows.nth(2).getByRole("button", { name: "Div:0", exact: true }).click();
  await expect(await ui.answer("pt encoder/layer_7/output/Div:0")).toContainText("inf");
});
