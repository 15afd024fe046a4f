import { readFile } from "node:fs/promises";
import { expect, type Locator } from "@playwright/test";
import { test } from "./fixtures";

test.use({ subcommand: "serve" });

const SPEC = {
  version: 1,
  params: { max_steps: 1e9, learning_rate: 0.001 },
  input: { format: "synthetic", x: { shape: [4] }, label: { classes: 3 } },
  model: { hidden: "dense(x, 8)", output: "dense(hidden, 3)", loss: "mean(softmax_cross_entropy(output, label))" },
  train: { minimize: "loss", optimizer: "adam" },
};
const HOSTILE = '=HYPERLINK("x"),<img src=x>';

async function dragAcross(chart: Locator, from: number, to: number): Promise<void> {
  const { width = 0 } = (await chart.boundingBox()) ?? {};
  await chart.dragTo(chart, { sourcePosition: { x: width * from, y: 60 }, targetPosition: { x: width * to, y: 60 } });
}

test("charts follow a job through a change and a rewind, and zoom, compare and export", async ({
  server,
  ui,
  page,
}) => {
  const other = await server.call("session.create", { spec: SPEC, name: HOSTILE, max_steps: 30, threads: 1 });
  const { id } = await server.call("session.create", { spec: SPEC, paused: true, threads: 1 });
  const run = async (...lines: string[]) => {
    for (const line of lines) await server.call("session.command", { id, line });
  };
  await ui.open("charts", { session: id });
  await expect(page.getByText("The loss appears after the first training step.")).toBeVisible();
  await expect(ui.state).toHaveText("paused");

  await run("watch loss/Mean:0", "run -n -t 60", "set learning_rate 0.05", "run -n -t 60", "rewind 70");
  await expect(ui.chart).toHaveAccessibleName("Loss over 51 steps, after 1 rewind");
  await run("run -n -t 4950");
  await expect(ui.chart).toHaveAccessibleName("Loss over 5,000 steps, after 1 rewind");
  await expect(page.getByRole("img", { name: /^loss\/Mean:0 over 5,000 steps/ })).toBeVisible();

  await dragAcross(ui.chart, 0.4, 0.6);
  await expect(ui.chart).toHaveAccessibleName(/^Loss over [\d,]+ steps from step [12],\d\d\d$/);
  await page.keyboard.press("f");
  const change = page.getByRole("listitem").filter({ hasText: "learning_rate 0.001 → 0.05" });
  await change.getByRole("button", { name: "step 60" }).click();
  await page.getByRole("combobox", { name: "Compare with" }).selectOption(other.id);
  await page.keyboard.press("Escape");
  await ui.chart.press("l");
  await expect(page).toHaveURL(/scale=log/);
  await page.reload();
  await expect(ui.chart).toHaveAccessibleName(
    "Loss over 101 steps from step 10, beside 1 other session, after 1 rewind",
  );
  await expect(page.getByRole("list", { name: "Sessions in the charts" })).toContainText(HOSTILE);
  const loss = page.getByRole("figure").filter({ has: ui.chart });
  await ui.chart.press("Home");
  await expect(loss).toContainText(/log scale.*at step 10$/);

  const map = page.getByRole("img", { name: "Gradient norms of 4 layers by step" });
  await map.press("ArrowDown");
  await expect(page.getByRole("figure").filter({ has: map })).toContainText(/hidden\/\S+ [\d.e-]+ at step 110$/);
  await ui.expectAccessible();

  await ui.button("Show all steps").click();
  const download = page.waitForEvent("download");
  await ui.button("CSV").click();
  const [header, ...rows] = (await readFile(await (await download).path(), "utf8")).trim().split("\r\n");
  expect(header).toMatch(/^"session","step","loss","gradient_norm",.*"loss\/Mean:0 std"/);
  expect(rows).toHaveLength(5030);
  const { series } = await server.call("session.metrics", { id, max_points: 10_000 });
  expect(rows.slice(0, 5000).map((row) => Number(row.split(",")[2]))).toEqual(series.loss);
  expect(rows.at(-1)).toContain(`"'=HYPERLINK(""x""),<img src=x> (${other.id})",29,`);

  await page.getByRole("searchbox", { name: "Filter series and layers" }).fill("nothing");
  await expect(page.getByText("No series or layer matches")).toBeVisible();
});

test("a job that has diverged has a log scale that reaches its last loss", async ({ server, ui, page }) => {
  await page.addInitScript(() => {
    const { fillText } = CanvasRenderingContext2D.prototype;
    CanvasRenderingContext2D.prototype.fillText = function (text, ...place) {
      document.documentElement.dataset.drawn += ` ${text}`;
      fillText.call(this, text, ...place);
    };
  });
  await server.call("session.create", { spec: "examples/faults/divergence.json", threads: 1 });
  await ui.open("charts");
  await expect(ui.chart).toHaveAccessibleName(/with an incident at step \d+$/);
  await expect(page.locator("html")).toHaveAttribute("data-drawn", /1e\+3\d.* incident/);
  await expect(page.getByRole("region", { name: "Incidents and changes" })).toContainText("incident");
});
