import { expect } from "@playwright/test";
import { test } from "./fixtures";

test.use({ subcommand: "serve" });

const FAULTY = "examples/faults/log_of_softmax.json";
const LONG = "bench/browser/long_run.json";

test("the table puts trouble first, and searches, sorts, stops and deletes", async ({ server, ui, page }) => {
  const hostile = "<img src=x> & <b>bold</b>";
  const jobs = [
    { spec: FAULTY, name: hostile },
    { spec: LONG, name: "short", max_steps: 300 },
    { spec: LONG, name: "longer", max_steps: 2000 },
  ];
  for (const job of jobs) {
    await server.call("session.wait", { id: (await server.call("session.create", job)).id, timeout: 60 });
  }
  await page.goto(server.link.href);
  const table = page.getByRole("table", { name: "Sessions" });
  const names = table.locator(".jobs-name");
  const row = (name: string) => table.getByRole("row").filter({ hasText: name });

  await expect(names).toHaveText([hostile, "longer", "short"]);
  await expect(row(hostile)).toContainText(/incident.*took the log of 0.*\d\d:\d\d left/);
  await expect(row(hostile).locator(".sparkline-fault")).toHaveCount(1);
  await expect(row("longer").locator(".sparkline-band")).toBeVisible();
  await ui.expectAccessible();

  await ui.button("Step").click();
  await expect(names).toHaveText(["longer", "short", hostile]);
  await page.keyboard.press("/");
  await page.keyboard.type("finished");
  await expect(page).toHaveURL(/sort=-step&search=finished/);
  await page.reload();
  await expect(names).toHaveText(["longer", "short"]);

  await page.getByRole("searchbox").press("ArrowDown");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await expect(ui.heading).toHaveText("short");
  await page.goBack();

  await ui.button("Delete 2 ended…").click();
  await ui.button("Cancel").click();
  expect((await server.call("session.list", {})).sessions).toHaveLength(3);
  await ui.button("Delete 2 ended…").click();
  await ui.button("Delete 2 sessions").click();
  await ui.button("Show all").click();
  await expect(names).toHaveText([hostile]);

  await server.call("session.create", { spec: LONG, name: "busy", max_steps: 1e12, threads: 1 });
  await expect(row("busy")).toContainText(/running.*\d\/s/);
  await ui.button("Stop busy").click();
  await ui.button("Stop the job").click();
  await expect(row("busy")).toContainText("stopped on request");
  await ui.button("Delete busy").click();
  await ui.button("Delete the session").click();
  await expect(names).toHaveText([hostile]);
});

test("a session is started from the empty page, and each mistake is shown in the form", async ({
  server,
  ui,
  page,
}) => {
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.goto(server.link.href);
  await expect(page.getByText("python -m trainstop train.py")).toBeVisible();
  await page.getByRole("radio", { name: "A spec" }).check();
  await ui.button("Copy").click();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toContain("\ntrainstop train ");
  expect(await page.evaluate(() => navigator.clipboard.readText())).toContain(`TRAINSTOP_TOKEN=${server.token}`);
  await expect(page.locator("body")).not.toContainText(server.token);

  await ui.button("New session").click();
  const alert = page.getByRole("dialog").getByRole("alert");
  await page.getByRole("radio", { name: "JSON" }).check();
  const editor = page.getByRole("textbox", { name: "The spec, as JSON" });
  const spec = await editor.inputValue();
  await editor.fill(spec.replace("relu", "rellu"));
  await ui.button("Start").click();
  await expect(alert).toContainText(/Line 7: .*Did you mean "relu"/);
  await expect(editor).toBeFocused();

  await editor.fill(
    spec.replace(/"input": .*/, '"input": {"train": "absent.csv", "features": {"x": {}, "label": {}}},'),
  );
  await ui.button("Start").click();
  await expect(alert).toContainText("absent.csv");
  expect((await server.call("session.list", {})).sessions).toEqual([]);

  await page.getByRole("radio", { name: "Example" }).check();
  await page.getByRole("radio", { name: "faults/log_of_softmax" }).check();
  await page.getByLabel("max_steps").fill("many");
  await ui.button("Start").click();
  await expect(alert).toContainText("max_steps");
  await ui.expectAccessible();

  await page.getByLabel("max_steps").fill("1");
  await page.getByLabel("Name").fill("mine");
  await ui.button("Start").click();
  await expect(ui.heading).toHaveText("mine");
  await expect(ui.state).toHaveText("finished");
});
