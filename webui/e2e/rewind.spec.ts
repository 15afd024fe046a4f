import { expect } from "@playwright/test";
import { test } from "./fixtures";

test.use({ subcommand: "serve" });

test("the chart sets the steps that a rewind gave up apart, live and after a reload", async ({ server, ui, page }) => {
  await server.call("session.create", { spec: "examples/fashion_mlp.json", paused: true, threads: 1 });
  await ui.open();
  await expect(ui.state).toHaveText("paused");
  for (const line of ["run -n -t 60", "set learning_rate 0.05", "run -n -t 60", "rewind 70"]) await ui.command(line);
  await expect(ui.chart).toHaveAccessibleName("Loss over 51 steps, after 1 rewind");

  for (const line of ["set learning_rate 0.001", "run -n -t 50"]) await ui.command(line);
  await expect(ui.chart).toHaveAccessibleName("Loss over 100 steps, after 1 rewind");
  await page.reload();
  await expect(ui.chart).toHaveAccessibleName("Loss over 100 steps, after 1 rewind");
});

test("a job that has diverged has a labelled chart, and a button that rewinds it", async ({ server, ui, page }) => {
  await page.addInitScript(() => {
    const { fillText } = CanvasRenderingContext2D.prototype;
    CanvasRenderingContext2D.prototype.fillText = function (text, ...place) {
      document.documentElement.dataset.drawn += ` ${text}`;
      fillText.call(this, text, ...place);
    };
  });
  await server.call("session.create", { spec: "examples/faults/divergence.json", threads: 1 });
  await ui.open();
  await expect(ui.state).toHaveText("incident");
  await expect(page.locator("html")).toHaveAttribute("data-drawn", /e\+36/);
  await ui.button("Rewind to the start").click();
  await expect(await ui.answer("rewind 100")).toContainText("to step 0.");
});
