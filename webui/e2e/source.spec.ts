import { expect } from "@playwright/test";
import { test } from "./fixtures";

test.use({ subcommand: "serve" });

test("the source shows what each line made, and a breakpoint in the gutter stops the job", async ({
  server,
  ui,
  page,
}) => {
  const { id } = await server.call("session.create", { spec: "examples/faults/bad_record.json", paused: true });
  await server.call("session.wait", { id, timeout: 60 });
  await ui.open("source");
  const lines = page.getByRole("group", { name: "Lines" });
  const chosen = lines.locator("[aria-current=true]");
  const made = page.getByRole("region", { name: "What the line made" });

  await page.getByRole("searchbox", { name: "Find text or a node" }).fill("output/matmul");
  await expect(chosen).toContainText('"output": "dense(hidden, 1)"');
  await expect(chosen.locator(".code-key")).toHaveText('"output"');
  await expect(made).toContainText("not computed at this stop");

  const breakpoint = ui.button("Breakpoint on line 14");
  await breakpoint.click();
  await expect(breakpoint).toHaveAttribute("aria-pressed", "true");
  await ui.command("continue");
  expect((await server.call("session.get", { id })).stop?.reason).toBe("breakpoint");
  await expect(made.getByRole("listitem").filter({ hasText: /^output\/MatMul:0/ })).toContainText("(8, 1)");
  await ui.expectAccessible();

  await lines.focus();
  await page.keyboard.press("b");
  await expect(breakpoint).toHaveAttribute("aria-pressed", "false");
  await page.keyboard.press("ArrowUp");
  await expect(made).toContainText("Line 13 made");
  await expect(page).toHaveURL(/line=13/);

  await ui.command("continue");
  await expect(chosen).toContainText("origin");
  await lines.focus();
  await page.keyboard.press("n");
  await made.getByRole("link", { name: "output/MatMul:0", exact: true }).click();
  await expect(page).toHaveURL(/view=tensors.*tensor=output/);

  await ui.open("source", { file: "missing.py" });
  await expect(page.getByRole("alert").filter({ hasText: 'no node was made in "missing.py"' })).toBeVisible();
});

test("the source follows the stepper from file to file", async ({ server, ui, page }) => {
  const { id } = await server.call("session.create", { spec: "bench/bert.json", set: { batch_size: 2 }, paused: true });
  await server.call("session.wait", { id, timeout: 60 });
  await ui.open("source");
  const next = page.getByRole("group", { name: "Lines" }).locator("[aria-current=true]:has(.source-next)");
  await ui.command("invoke_stepper");
  await ui.command("step -t 40");
  await expect(next).toContainText('"attention"');
  await ui.command("cont classifier/MatMul");
  await expect(next).toContainText('"classifier"');
});
