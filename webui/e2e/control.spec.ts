import { expect } from "@playwright/test";
import { test } from "./fixtures";

test("an incident is explained, and can be skipped with no typing", async ({ server, ui, page }) => {
  await ui.open();
  await ui.button("Continue").click();
  const report = await ui.answer("continue");

  await expect(ui.state).toHaveText("incident");
  await expect(ui.incident).toContainText(/cross_entropy\/Log:0 at debug_mnist\.json:\d+/);
  await expect(ui.incident).toContainText("Batch rows");
  await expect(ui.chart).toHaveAccessibleName(/with an incident at step 1$/);
  await expect(ui.button("Continue")).toBeDisabled();

  await ui.incident.getByRole("listitem").first().getByRole("button").click();
  await expect(await ui.answer("pt cross_entropy/Log:0")).toContainText("-inf");

  // The console's own link asks before it ends the job. Declined, it leaves the step there to skip.
  const question = page.waitForEvent("dialog").then((dialog) => dialog.dismiss());
  await report.getByRole("button", { name: "stop", exact: true }).click();
  await question;

  await ui.button("Skip this step").click();
  await ui.answer("skip");
  await expect(ui.state).toHaveText("paused");
  await expect(ui.incident).toBeHidden();
});

test("stopping a job asks first", async ({ server, ui, page }) => {
  await ui.open();
  await expect(ui.state).toHaveText("paused");
  await ui.button("Stop…").click();
  await expect(ui.button("Cancel")).toBeFocused();
  await page.keyboard.press("Enter");
  await expect(await ui.command("run_info")).toContainText("input/x-input:0");

  await ui.button("Stop…").click();
  await ui.button("Stop the job").click();
  await expect(ui.state).toHaveText("finished");
});

test("a mistake is answered in the console, and history outlasts a reload", async ({ server, ui, page }) => {
  await ui.open();
  await ui.command("run");
  await expect(await ui.command("pt Sofmax:0")).toContainText("Softmax:0");

  await page.reload();
  await expect(ui.prompt).toBeFocused();
  for (const line of ["pt Sofmax:0", "run"]) {
    await page.keyboard.press("ArrowUp");
    await expect(ui.prompt).toHaveValue(line);
  }
});

test("the keyboard repeats a button, and typing reaches the prompt from anywhere", async ({ server, ui, page }) => {
  await ui.open();
  await expect(ui.button("Run")).toBeEnabled();
  await ui.button("Run").focus();
  for (const run of [1, 2]) {
    await page.keyboard.press("Enter");
    await expect(page.getByText(`Computed run #${run}:`)).toBeVisible();
  }
  await page.keyboard.type("help\n");
  await expect(await ui.answer("help")).toContainText("node_info");
});

test("an incident fits a phone's width", async ({ server, ui, page }) => {
  await page.setViewportSize({ width: 375, height: 740 });
  await ui.open();
  await ui.button("Run until NaN").click();
  await ui.answer("run -f has_inf_or_nan");
  await expect(ui.button("Skip this step")).toBeInViewport();
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);

  await ui.tensors.getByRole("button", { name: "cross_entropy/Log:0" }).click();
  await expect(await ui.answer("pt cross_entropy/Log:0")).toBeInViewport();
});

test.describe("with a healthy job", () => {
  test.use({ subcommand: "serve" });
  const job = { spec: "examples/fashion_mlp.json", paused: true, threads: 1, pause_timeout: 600 };

  test("a rule's pause shows its evidence, and what follows the countdown", async ({ server, page }) => {
    const policy = { high: { when: "loss > 1", do: ["pause 5m", "scale_lr 0.5"] } };
    await server.call("session.create", { ...job, paused: false, policy });
    await ui.open();
    const header = page.locator(".session-header");
    await expect(header).toContainText(/pause ends in (5:00|4:\d\d)/);
    await expect(header).toContainText("then the job follows its policy: scale_lr 0.5");
    await expect(header).toContainText("loss > 1");
  });

  test("the chart grows, and pause can be typed while run waits", async ({ server, ui, page }) => {
    await server.call("session.create", job);
    await ui.open();
    await expect(page.getByText(/pause ends in (10:00|9:\d\d)/)).toBeVisible();

    await ui.type("run -t 1000000");
    await expect(ui.chart).toHaveAccessibleName(/^Loss over \d\d+ steps$/);
    await expect(ui.state).toHaveText("running");
    await ui.command("pause");
    await ui.answer("run -t 1000000");
    await expect(ui.state).toHaveText("paused");
  });

  test("an open page does not extend a pause", async ({ server, ui, page }) => {
    const { id } = await server.call("session.create", job);
    const { stop } = await server.call("session.wait", { id, timeout: 60 });
    expect(stop?.deadline).toBeGreaterThan(0);

    await ui.open();
    await expect(ui.tensors.getByRole("table")).toContainText("hidden/weights/Variable:0");
    expect((await server.call("session.get", { id })).stop?.deadline).toBe(stop?.deadline);
  });
});
