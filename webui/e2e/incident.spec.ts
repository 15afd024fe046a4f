import { readFile, writeFile } from "node:fs/promises";
import { expect } from "@playwright/test";
import type { Methods } from "../src/api/types";
import { type Debugger, test } from "./fixtures";
import type { Trainstop } from "./trainstop";

test.use({ subcommand: "serve" });

const HOSTILE = "<img src=x onerror=alert(1)>";

function card(ui: Debugger, name: string) {
  return ui.incident.getByRole("region", { name, exact: true });
}

/** Runs a job until it stops, and follows the link that an alert would give. */
async function followAlert(server: Trainstop, ui: Debugger, job: Methods["session.create"]["params"]) {
  const { id } = await server.call("session.create", job);
  await server.call("session.wait", { id, timeout: 60 });
  await ui.open(null, { session: id });
  return id;
}

test("a stranger on a phone sees what broke, and has the job running in two taps", async ({ server, ui, page }) => {
  await page.setViewportSize({ width: 390, height: 844 });
  const set = { evaluate_every: 0, max_steps: 40 };
  const id = await followAlert(server, ui, { spec: "examples/debug_mnist.json", set });

  const remedy = ui.button("Rewind, lower the rate and continue");
  await expect(ui.incident.getByRole("heading", { name: "Log of zero at step 1" })).toBeInViewport();
  await expect(ui.incident.getByRole("link", { name: "debug_mnist.json:22" }).first()).toBeInViewport();
  await expect(ui.incident.getByRole("alert")).toContainText("took the log of 0 at Softmax:0[0, 0]");
  await expect(remedy).toBeInViewport({ ratio: 1 });
  expect(await ui.incident.evaluate((view) => view.scrollWidth)).toBeLessThanOrEqual(390);

  await expect(card(ui, "Where").locator("[aria-current=true]")).toHaveText(/^22"cross_entropy": .*log\(/);
  await expect(card(ui, "Where")).toContainText('"loss": "mean(cross_entropy)"');
  const links = card(ui, "How it spread").getByRole("listitem");
  await expect(links.filter({ hasText: "origin" })).toContainText(/cross_entropy\/Log:0.*\d+ × -Inf/);
  await expect(links.last()).toContainText(/loss\/Mean:0damageNaN/);

  const sample = card(ui, "The offending sample");
  await expect(sample).toContainText("Row 0 is record 44251 of train-images-idx3-ubyte.gz");
  await expect(sample).toContainText(/Class \d of 10/);
  const greys = await sample.getByRole("img", { name: /as an image$/ }).evaluate((canvas: HTMLCanvasElement) => {
    return new Set(canvas.getContext("2d")?.getImageData(0, 0, 28, 28).data).size;
  });
  await sample.scrollIntoViewIfNeeded();
  expect((await sample.locator("canvas").boundingBox())?.height).toBeGreaterThan(100);
  expect(greys).toBeGreaterThan(50);
  await ui.button("Next sample").click();
  await expect(sample).toContainText("Row 2 is record");
  await ui.expectAccessible();

  await remedy.click();
  await ui.button("Rewind and continue").click();
  await expect(ui.incident.getByRole("heading", { name: "The job has finished" })).toBeVisible();
  expect(await server.call("session.get", { id })).toMatchObject({ step: 40, exit_status: 0 });

  // The evidence outlasts the job.
  await expect(sample.getByRole("img", { name: /as an image$/ })).toBeVisible();
  const saved = page.waitForEvent("download");
  await ui.button("Download the bundle").click();
  expect((await readFile(await (await saved).path())).length).toBeGreaterThan(10_000);
});

test("one click leaves out a bad record, and the console echoes it", async ({ server, ui }) => {
  await followAlert(server, ui, { spec: "examples/faults/bad_record.json" });
  const sample = card(ui, "The offending sample");
  await expect(sample).toContainText(/record \d+ of readings.csv, line \d+/);
  await expect(sample.getByRole("listitem").nth(2)).toHaveText("+Inf");

  await ui.button("Skip the record and continue").click();
  await expect(ui.incident.getByRole("heading", { name: "The job has finished" })).toBeVisible();
  await ui.answer("skip records");
  await ui.answer("continue");
});

test("a rule's stop shows its evidence, and a rewind of one's own mends the job", async ({ server, ui, page }) => {
  const policy = { high: { when: "loss > 1e6", do: ["pause"] } };
  const id = await followAlert(server, ui, { spec: "examples/faults/divergence.json", policy });
  await expect(ui.incident.getByRole("heading", { name: /^High at step \d+$/ })).toBeVisible();
  await expect(ui.incident.getByRole("alert")).toContainText("loss > 1e6 is true");
  await expect(card(ui, "What to do").getByRole("button").first()).toHaveText("Continue");

  await ui.incident.getByRole("button", { name: "Rewind…" }).click();
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Multiply the rate by").fill("0");
  await expect(dialog.getByRole("button", { name: "Rewind" })).toBeDisabled();
  await dialog.getByLabel("Multiply the rate by").fill("0.01");
  await expect(dialog).toContainText("5 → 0.05");
  await page.keyboard.press("Enter");
  await expect.poll(() => server.call("session.get", { id })).toMatchObject({ state: "finished", step: 60 });
});

test("a skip that does not help shows the next incident, and the first stays in reach", async ({ server, ui }) => {
  await followAlert(server, ui, { spec: "examples/faults/divergence.json" });
  const heading = ui.incident.getByRole("heading", { level: 2 });
  await expect(heading).toHaveText("Training diverged at step 22");
  await expect(card(ui, "Leading up to it")).toContainText(/The loss grew from .*Exploding gradient at step/);
  await ui.button("Skip the step and continue").click();
  await expect(heading).toHaveText(/at step 23$/);

  await ui.incident.getByRole("combobox", { name: "Which incident" }).selectOption({ index: 2 });
  await expect(heading).toHaveText(/at step 22$/);
  await expect(card(ui, "What to do").getByRole("button")).toHaveText(["Download the bundle"]);
});

test("a deep chain folds, tokens become words, and a job's text stays text", async ({ server, ui, page }) => {
  const spec = {
    version: 1,
    description: HOSTILE,
    input: { format: "synthetic", ids: { shape: [12], dtype: "int32", classes: 9 } },
    blocks: { layer: { arguments: "x, index", formulas: { hidden: "dense(x, 4)", output: "hidden / (index - 7)" } } },
    model: { x: "embedding(ids, 9, 4)", "encoder/layer": "repeat(16, layer, x)", loss: "mean(layer)" },
    train: { minimize: "loss", optimizer: "adam" },
  };
  await followAlert(server, ui, { spec });
  await expect(ui.incident.getByRole("alert")).toContainText("encoder/layer_7/output/Div");
  const links = card(ui, "How it spread").getByRole("listitem");
  await expect(links.last()).toContainText("loss/Mean:0");
  await expect(links.filter({ hasText: "encoder/layer_12/hidden/MatMul:0" })).toHaveCount(0);
  await links.getByRole("button", { name: /^\d+ more$/ }).click();
  await expect(links.filter({ hasText: "encoder/layer_12/hidden/MatMul:0" })).toHaveCount(1);

  const token = ui.incident.getByRole("list", { name: "Tokens" }).getByRole("listitem").first();
  const first = Number(await token.textContent());
  const words = Array.from({ length: 9 }, (_, id) => `${HOSTILE}${id}`);
  const file = { name: "vocab.txt", mimeType: "text/plain", buffer: Buffer.from(words.join("\r\n")) };
  await ui.incident.locator("input[type=file]").setInputFiles(file);
  await expect(token).toHaveText(`${HOSTILE}${first}`);

  await card(ui, "Where").getByRole("link").click();
  await page.getByRole("searchbox", { name: "Find text or a node" }).fill("onerror");
  await expect(page.getByRole("group", { name: "Lines" })).toContainText(HOSTILE);
  await expect(page.locator("img[src=x]")).toHaveCount(0);

  await ui.tab("Incident").click();
  await ui.incident.getByRole("button", { name: "Stop…" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Stop the job" }).click();
  await expect(ui.incident.getByRole("heading", { name: "The job is no longer running" })).toBeVisible();
});

test("a divergence has the page to itself, with each button once, and the tabs stay put", async ({
  server,
  ui,
  page,
}) => {
  await followAlert(server, ui, { spec: "examples/faults/divergence.json" });
  await expect(ui.incident).toContainText("weights finite, but diverged");
  for (const name of ["Rewind…", "Stop…"]) await expect(ui.button(name)).toHaveCount(1);
  const output = page.getByRole("log", { name: "Console output" });
  await expect(output).toBeHidden();
  await ui.prompt.click();
  await expect(output).toContainText("explain the incident");

  const place = await ui.tab("Charts").boundingBox();
  await ui.tab("Charts").click();
  await expect(page.getByRole("region", { name: "Warnings" })).toBeVisible();
  expect(await ui.tab("Charts").boundingBox()).toEqual(place);
  await expect(ui.button("Rewind…")).toHaveCount(1);

  await test.step("after the repair, the lead-up is still that of the fault", async () => {
    await ui.tab("Incident").click();
    await ui.button("Rewind, lower the rate and continue").click();
    await ui.button("Rewind and continue").click();
    await expect(ui.state).toHaveText("finished");
    await page.reload();
    await expect(card(ui, "Leading up to it").locator("figcaption").first()).toContainText("+Inf at step 22");
  });
});

test("a bad pixel of the offending image is ringed", async ({ server, ui }, info) => {
  const columns = Array.from({ length: 784 }, (_, at) => `p${at}`);
  const pixels = columns.map((_, at) => (at === 7 * 28 + 21 ? "1e39" : at % 28));
  await writeFile(info.outputPath("image.csv"), `${columns}\n${pixels}\n`);
  const spec = {
    version: 1,
    params: { batch_size: 1 },
    input: { train: "image.csv", features: { x: { columns, dtype: "float32" } } },
    model: { loss: "mean(dense(x, 1))" },
    train: { minimize: "loss", optimizer: "sgd" },
  };
  await writeFile(info.outputPath("spec.json"), JSON.stringify(spec));
  server.train(info.outputPath("spec.json"));
  await ui.open("incident");
  const sample = card(ui, "The offending sample");
  await expect(sample.getByTitle("NaN or Inf", { exact: true })).toBeVisible();
  const ring = await sample.getByTitle("NaN or Inf", { exact: true }).evaluate((mark) => {
    const [own, image] = [mark.getBoundingClientRect(), mark.previousElementSibling?.getBoundingClientRect()];
    if (!image) return null;
    const [x, y] = [own.x + own.width / 2 - image.x, own.y + own.height / 2 - image.y];
    return [Math.floor((28 * y) / image.height), Math.floor((28 * x) / image.width)];
  });
  expect(ring).toEqual([7, 21]);
});
