import { expect } from "@playwright/test";
import { test } from "./fixtures";

test("the address names the session and not the token, and Back works", async ({ server, ui, page }) => {
  const name = "<img src=x> & <b>bold</b>";
  await page.goto(server.link.href);
  await expect(ui.heading).toHaveText("debug_mnist");
  expect(page.url()).not.toContain(server.token);

  const { id } = await server.call("session.create", { spec: "examples/fashion_mlp.json", paused: true, name });
  await ui.sessions.filter({ hasText: name }).click();
  await expect(ui.heading).toHaveText(name);
  await expect(page).toHaveURL(`${server.link.origin}/#session=${id}`);

  await page.goBack();
  await expect(ui.heading).toHaveText("debug_mnist");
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
    await expect(ui.chart).toBeVisible();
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
