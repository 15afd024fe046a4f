// It needs PyTorch, so only `scripts/test frameworks` runs it.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { test } from "../fixtures";
import { ROOT } from "../trainstop";

const SCRIPT = "webui/e2e/pytorch/train.py";
const CULPRIT = "standard = pictures / deviation";
const LINE =
  1 +
  readFileSync(join(ROOT, SCRIPT), "utf8")
    .split("\n")
    .findIndex((line) => line.includes(CULPRIT));

test.use({ subcommand: "serve" });

test("an unchanged PyTorch script goes from its incident to running again", async ({ server, ui, page }) => {
  server.python("-m", "trainstop", SCRIPT);
  const id = await server.newestSession();
  const { incident } = await server.call("session.wait", { id, timeout: 60 });
  await ui.open();
  const card = (name: string) => ui.incident.getByRole("region", { name, exact: true });

  await expect(ui.incident).toContainText("weights intact");
  await expect(ui.incident.getByRole("link", { name: `train.py:${LINE}` }).first()).toBeVisible();
  await expect(card("Where").locator("[aria-current=true]")).toContainText(CULPRIT);
  await expect(card("The offending sample")).toContainText(/Row \d is record 201 of Stripes/);
  await expect(card("The offending sample").getByRole("img", { name: /as an image$/ })).toBeVisible();
  await expect(card("Leading up to it").getByRole("img", { name: /^Loss/ })).toBeVisible();
  await ui.expectAccessible();

  await ui.tab("Tensors").click();
  await ui.tensors.getByRole("searchbox").fill("features/0:0");
  await expect(ui.tensors.getByRole("row", { name: /^features\/0:0/ })).toContainText(/\(8, 4, 14, 14\).*bfloat16/);
  await expect(await ui.command("eval np.isfinite(`head/weight:0`).all()")).toContainText("True");

  for (const [tab, shown] of [
    ["Graph", "features"],
    ["Source", CULPRIT],
    ["Control", "learning_rate"],
  ] as const) {
    await ui.tab(tab).click();
    await expect(page.locator(".view")).toContainText(shown);
  }

  await ui.tab("Incident").click();
  await ui.button("Skip the record and continue").click();
  await expect(ui.state).toHaveText("running");
  const stepsSince = async () => (await server.call("session.get", { id })).step - (incident?.step ?? Number.NaN);
  await expect.poll(stepsSince).toBeGreaterThan(64);
  const { series } = await server.call("session.metrics", { id });
  expect(Number(series.loss?.at(-1))).toBeLessThan(Number(series.loss?.[0]));

  await ui.tab("Log").click();
  await expect(page.getByRole("region", { name: "Journal" })).toContainText(/201/);
  await expect(page.locator(".view")).toContainText(`Step ${incident?.step} is skipped`);
});
