import { readFile } from "node:fs/promises";
import { expect } from "@playwright/test";
import { test } from "./fixtures";
import { TINY_JOB } from "./tiny-job";

const WEIGHTS = "output/weights/Variable:0";

test.use({ subcommand: "serve" });

test("the toolbar and its keys run, step, rewind and stop a job, and echo each command", async ({
  server,
  ui,
  page,
}) => {
  await server.call("session.create", TINY_JOB);
  await ui.open("log");
  const header = page.locator(".session-header");
  async function press(key: string, line: string, result: string | RegExp): Promise<void> {
    await page.keyboard.press(key);
    await expect(header).toContainText(result);
    await ui.answer(line);
  }
  await expect(ui.button("Run")).toBeEnabled();
  await expect(ui.button("Pause")).toBeDisabled();
  await ui.button("Run").focus();
  await press("Enter", "run", "Computed run #1:");
  await press("Enter", "run", "Computed run #2:");
  await press("F10", "run", "Computed run #3:");

  await press("F9", "invoke_stepper", /0 of \d+ nodes/);
  await expect(ui.button("Back")).toBeDisabled();
  await press("F9", "step", /1 of \d+ nodes/);
  await press("Shift+F9", "back", /0 of \d+ nodes/);
  await ui.command("inject output/Identity:0 0");
  await press("F10", "exit_stepper", "loss 1.099");

  await ui.button("Rewind…").click();
  await page.getByLabel("Steps to go back").fill("2");
  await press("Enter", "rewind 2", "step 0");
  await expect(header, "that loss was of a step that is given up").not.toContainText("loss");
  await expect(page.getByRole("dialog")).toBeHidden();
  await page.keyboard.press("F8");
  await expect(ui.state).toHaveText("running");
  await press("F8", "pause", "paused");

  const journal = page.getByRole("region", { name: "Journal" });
  await expect(journal.getByRole("listitem").first()).toContainText(/rewind to step 0.*by browser-/);
  await journal.getByRole("searchbox").fill("INJECT");
  await expect(journal.getByRole("listitem")).toHaveText([/inject output\/Identity:0 = 0.*after: 0 to 0/]);
  const output = page.getByRole("region", { name: "Output" });
  await expect(output).toContainText("Paused before run #1");
  await ui.expectAccessible();

  await ui.button("Stop…").click();
  await expect(ui.button("Cancel")).toBeFocused();
  await page.keyboard.press("Enter");
  await expect(await ui.command("run_info")).toContainText("run #");
  await ui.button("Stop…").click();
  await ui.button("Stop the job").click();
  await ui.answer("stop");
  await expect(ui.state).toHaveText("finished");

  const { text } = await server.call("session.log", { id: await server.newestSession() });
  await expect(output.locator(".log-lines > div").last()).toHaveText(text.trimEnd().split("\n").at(-1) ?? "");
  await ui.tab("Control").click();
  await expect(page.getByText("The job is over")).toBeVisible();
  await expect(page.getByRole("region", { name: "Filters" })).toContainText("has_inf_or_nan");
});

test("the editors change a job, show refusals in place, and follow what others do", async ({ server, ui, page }) => {
  const { id } = await server.call("session.create", TINY_JOB);
  const { stop } = await server.call("session.wait", { id, timeout: 60 });
  await ui.open("control");
  const editor = (name: string) => page.getByRole("region", { name, exact: true });
  async function enter(label: string, text: string): Promise<void> {
    await page.locator(`input[aria-label="${label}"]`).fill(text);
    await page.keyboard.press("Enter");
  }

  const rate = page.getByRole("form", { name: "learning_rate" });
  await expect(rate.getByRole("textbox")).toHaveValue("0.001");
  await ui.settled();
  expect((await server.call("session.get", { id })).stop?.deadline, "looking extends no pause").toBe(stop?.deadline);
  await enter("learning_rate", "fast");
  await expect(rate.getByRole("alert")).toContainText('"fast" is not a finite number');
  await page.keyboard.press("Escape");
  await rate.getByRole("button", { name: "×0.1" }).click();
  await rate.getByRole("button", { name: "Set" }).click();
  await ui.answer("set learning_rate 1e-4");
  await server.call("session.command", { id, line: "scale_lr 5" });
  await expect(rate.getByRole("textbox")).toHaveValue("5e-4");

  const markup = `"<img src=x>" in datum.tensor_name or 'weights' in datum.tensor_name`;
  await enter("Name of the filter", "odd");
  await enter("Expression of the filter", "tensor >");
  await expect(editor("Filters").getByRole("alert")).toBeVisible();
  await enter("Expression of the filter", markup);
  await expect(editor("Filters").getByRole("listitem").last()).toContainText(markup);
  await ui.button("List the tensors that match odd").click();
  await expect(await ui.answer("lt -f odd")).toContainText(WEIGHTS);

  await editor("Watches").getByLabel("Tensor to watch").fill("output/w");
  await expect(editor("Watches").locator(`option[value="${WEIGHTS}"]`)).toBeAttached();
  await enter("Tensor to watch", WEIGHTS);
  await ui.answer(`watch ${WEIGHTS}`);
  await enter("Condition", "step > 2");
  await ui.answer('break if "step > 2"');
  await ui.button("Continue").click();
  await expect(page.locator(".session-header")).toContainText("Breakpoint if step > 2");
  await expect(editor("Breakpoints")).toContainText("hit in 1 of 4 runs");
  await expect(editor("Watches")).toContainText("4 runs");
  await ui.button("Remove the breakpoint if step > 2").click();
  await expect(editor("Breakpoints").getByRole("listitem")).toHaveCount(0);

  await enter("Threshold of loss_spike", "40");
  await expect(editor("Rules and policies")).toContainText("the loss is 40 sigma");
  await page.getByLabel("plateau is on").click();
  await ui.answer("rule off plateau");
  await expect(page.getByLabel("plateau is on")).not.toBeChecked();
  await enter("Name of the rule", "late");
  await enter("Expression of the rule", "step > 9");
  const late = page.getByRole("group", { name: "late", exact: true });
  await late.getByRole("button", { name: "Policy: warn" }).click();
  await page.getByLabel("For how long").fill("5m");
  await ui.button("Add an action").first().click();
  await page.getByLabel("Action 2", { exact: true }).selectOption("scale_lr");
  await ui.expectAccessible();
  await ui.button("Save").click();
  await ui.answer("policy set late pause 5m, scale_lr 0.1");
  await expect(late).toContainText("pause 5m, scale_lr 0.1, at most 3 times");

  await ui.button("Continue").click();
  await expect(page.locator(".session-header")).toContainText(
    /pause ends in (5:00|4:\d\d)then the job follows its policy: scale_lr 0.1.*step > 9 is true/,
  );
  await expect(late).toContainText("fired at step 10");
  await expect(page.getByRole("region", { name: "Warnings" })).toContainText("late at step 10. step > 9 is true.");
  await ui.expectAccessible();
});

test("step and node breakpoints hold a job, policies and rules can be removed, and the log is saved", async ({
  server,
  ui,
  page,
}) => {
  const { id } = await server.call("session.create", TINY_JOB);
  await server.call("session.wait", { id, timeout: 60 });
  for (const line of ["rule add late False", "policy set late stop", "policy set plateau stop"]) {
    await server.call("session.command", { id, line });
  }
  await ui.open("control");
  for (const [kind, label, value, hit] of [
    ["At step", "Step", "3", /step 3.*Breakpoint .*step 3/],
    ["On node", "Node", "output/MatMul", /step 4.*Breakpoint on output\/MatMul/],
  ] as const) {
    await page.getByLabel("Kind of breakpoint").selectOption(kind);
    await page.locator(`input[aria-label="${label}"]`).fill(value);
    await page.keyboard.press("Enter");
    await expect(page.getByRole("region", { name: "Breakpoints" }).getByRole("listitem").last()).toContainText(value);
    await ui.button("Continue").click();
    await expect(page.locator(".session-header")).toContainText(hit);
  }

  const rule = (name: string) => page.getByRole("group", { name, exact: true });
  await rule("plateau")
    .getByRole("button", { name: /^Policy: stop/ })
    .click();
  await ui.button("Remove").click();
  await expect(rule("plateau")).toContainText("Policy: warn");
  await ui.button("Remove the rule late").click();
  await ui.answer("rule remove late");
  await expect(rule("late")).toHaveCount(0);

  await ui.tab("Log").click();
  await expect(page.getByRole("region", { name: "Output" })).toContainText("The policy for late was removed");
  async function saved(button: string): Promise<string> {
    const [download] = await Promise.all([page.waitForEvent("download"), ui.button(button).click()]);
    return readFile(await download.path(), "utf8");
  }
  expect(await saved("Download the output")).toContain("Paused before run #1");
  const entries = (await saved("Download the journal"))
    .trim()
    .split("\n")
    .map((line) => JSON.stringify(JSON.parse(line)));
  expect(entries.join()).toMatch(/rule add late.*policy remove plateau.*rule remove late/);
});
