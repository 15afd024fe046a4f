import { expect } from "@playwright/test";
import { heldTest, test } from "./fixtures";

test("the address names the session and not the token, and Back works", async ({ server, ui, page }) => {
  const name = "<img src=x> & <b>bold</b>";
  await page.goto(server.link.href);
  await expect(ui.heading).toHaveText("debug_mnist");
  expect(page.url()).not.toContain(server.token);

  const { id } = await server.call("session.create", { spec: "examples/fashion_mlp.json", paused: true, name });
  await server.call("session.wait", { id, timeout: 60 });
  await expect(ui.sessions.filter({ hasText: name })).toContainText("paused");
  await ui.sessions.filter({ hasText: name }).click();
  await expect(ui.heading).toHaveText(name);
  await expect(page).toHaveURL(`${server.link.origin}/#session=${id}&view=tensors`);

  await page.goBack();
  await expect(ui.heading).toHaveText("debug_mnist");

  await ui.open(null, { session: "<b>gone</b>" });
  await expect(page.getByText("This server has no session <b>gone</b>.")).toBeVisible();
});

heldTest("the keyboard alone reaches a tensor, another stop, a command and the help", async ({ ui, page }) => {
  await ui.open();
  await expect(ui.tab("Incident")).toHaveAttribute("aria-current", "page");

  await page.keyboard.press("Control+k");
  await page.keyboard.type("entropy log");
  await expect(page.getByRole("option", { selected: true })).toContainText("cross_entropy/Log:0");
  await ui.expectAccessible();
  await page.keyboard.press("Enter");
  await expect(page).toHaveURL(/view=tensors&tensor=cross_entropy\/Log:0/);
  await expect(page.getByRole("link", { name: /See the incident$/ })).toBeVisible();

  // A tab opens as it was left, and so does a link.
  const stop = page.getByRole("combobox", { name: "Stop on show" });
  await page.keyboard.press("[");
  await expect(stop).toHaveValue("2");
  await page.keyboard.press("7");
  await expect(page).toHaveURL(/view=log&stop=2$/);
  await page.keyboard.press("2");
  await page.reload();
  await expect(page).toHaveURL(/tensor=cross_entropy\/Log:0/);
  await expect(stop).toHaveValue("2");
  await ui.button("An earlier stop. Go to the newest").click();
  await expect(page).not.toHaveURL(/stop=/);

  // The palette only writes a command, and in the prompt the keys only type.
  await page.keyboard.press("Control+`");
  await expect(ui.prompt).toBeHidden();
  await page.keyboard.press("Control+k");
  await page.keyboard.type("skip records\n");
  await expect(ui.prompt).toBeFocused();
  await page.keyboard.type("7");
  await expect(ui.prompt).toHaveValue("skip records 7");
  await expect(ui.tab("Tensors")).toHaveAttribute("aria-current", "page");

  await ui.tab("Tensors").press("?");
  await expect(page.getByRole("dialog", { name: "Keyboard shortcuts" })).toContainText("Find anythingCtrl+K");
  await ui.expectAccessible();
  await page.keyboard.press("Escape");
  await expect(ui.tab("Tensors")).toBeFocused();
  await page.keyboard.press("Control+k");
  await page.keyboard.type("keyboard sh\n");
  await ui.button("Close").click();
});

heldTest("the theme and the console's height outlast a reload, and a phone fits every view", async ({ ui, page }) => {
  await ui.open("log");
  const divider = page.getByRole("separator", { name: "Resize the console" });
  await divider.press("ArrowUp");
  await ui.button("Dark theme").click();
  await page.reload();
  await expect(divider).toHaveAttribute("aria-valuenow", "224");
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
  await ui.expectAccessible();

  await page.setViewportSize({ width: 390, height: 760 });
  for (const title of await ui.tab("").allInnerTexts()) {
    await ui.tab(title).click();
    await ui.settled();
    await expect(ui.tab(title)).toBeInViewport({ ratio: 1 });
    const overflows = await page
      .locator(".main, .view")
      .evaluateAll((all) => all.map((each) => each.scrollWidth - each.clientWidth));
    expect(overflows, title).toEqual([0, 0]);
  }
});

test.describe("the policy", () => {
  test.use({ subcommand: "serve", expectedErrors: /TrustedHTML/ });

  test("the browser refuses to take a string as markup", async ({ server, ui, page }) => {
    await page.goto(server.link.href);
    await expect(ui.heading).toBeVisible();
    const writing = page.evaluate(() => document.body.insertAdjacentHTML("beforeend", "<b>bold</b>"));
    await expect(writing).rejects.toThrow("TrustedHTML");
  });
});

test.describe("with no job at first", () => {
  test.use({ subcommand: "serve" });

  test("the page says how to attach one, and follows it until it is lost", async ({ server, ui, page }) => {
    await page.goto(server.link.href);
    await expect(page.getByText(`TRAINSTOP_URL=${server.link.origin}`)).toBeVisible();

    const job = server.train("examples/debug_mnist.json", "--paused");
    await expect(ui.state).toHaveText("paused");
    job.kill("SIGKILL");
    await expect(page.getByRole("region", { name: "Failure" })).toContainText("The job was lost");
    await ui.expectAccessible();
  });
});

test.describe("when the connection fails", () => {
  test.use({ expectedErrors: /WebSocket connection to|Failed to load resource/ });

  test("a missing or wrong token is explained, and the right one can be pasted", async ({ server, ui, page }) => {
    await page.goto(server.link.origin);
    await expect(ui.heading).toHaveText("This server needs its token");
    await page.goto(`${server.link.origin}/#token=wrong`);
    await expect(ui.heading).toHaveText("The server refused this token");

    await page.getByLabel("Link or token").fill(server.link.href);
    await ui.button("Connect").click();
    await expect(ui.state).toHaveText("paused");
  });

  test("the page says that it is stale, and catches up by itself", async ({ server, tunnel, ui, page }) => {
    await page.goto(tunnel.link);
    await expect(ui.state).toHaveText("paused");
    const notice = page.getByText("may be out of date");

    tunnel.close();
    await expect(notice).toBeVisible();
    await expect(ui.button("Run")).toBeDisabled();
    const { sessions } = await server.call("session.list", {});
    await server.call("session.command", { id: sessions[0]?.id ?? "", line: "continue" });

    await tunnel.open();
    await expect(ui.state).toHaveText("incident");
    await expect(ui.tab("Incident")).toHaveAttribute("aria-current", "page");
    await expect(notice).toBeHidden();
  });
});

test.describe("with a job that evaluates", () => {
  test.use({ subcommand: "serve" });

  test("the header shows the evaluation when it comes", async ({ server, ui, page }) => {
    const job = { spec: "examples/fashion_mlp.json", max_steps: 1, paused: true };
    await server.call("session.create", job);
    await page.goto(server.link.href);
    await ui.button("Continue").click();
    await expect(page.locator(".facts")).toContainText(/eval accuracy 0\.\d+/);
  });
});
