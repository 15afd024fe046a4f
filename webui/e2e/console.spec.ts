import { readFile } from "node:fs/promises";
import { type Download, expect } from "@playwright/test";
import { Debugger, test } from "./fixtures";

const WEIGHTS = "output/weights/Variable:0";
const TINY_JOB = {
  paused: true,
  spec: {
    version: 1,
    params: { max_steps: 40 },
    input: { format: "synthetic", x: { shape: [4] }, label: { classes: 3 } },
    model: { output: "dense(x, 3)", loss: "mean(softmax_cross_entropy(output, label))" },
    train: { minimize: "loss", optimizer: "adam" },
  },
};

test.use({ subcommand: "serve" });

let id: string;
test.beforeEach(async ({ server, ui, page }) => {
  ({ id } = await server.call("session.create", TINY_JOB));
  await ui.open();
  await expect(ui.state).toHaveText("paused");
});

test("-w and > download files under their base names, and the token is in no address", async ({ server, ui, page }) => {
  const downloads = new Map<string, Download>();
  const addresses: string[] = [];
  page.on("download", (download) => downloads.set(download.suggestedFilename(), download));
  page.on("request", (request) => addresses.push(request.url()));
  await ui.command(`pt ${WEIGHTS} -w '/some where/w é.npy' > ../w.txt`);
  await expect.poll(() => [...downloads.keys()].sort()).toEqual(["w é.npy", "w.txt"]);
  const saved = async (name: string) => readFile((await downloads.get(name)?.path()) ?? "");

  const npy = await saved("w é.npy");
  const start = 10 + npy.readUInt16LE(8);
  expect(npy.toString("latin1", 0, start)).toMatch(/^\x93NUMPY.*'descr': '<f4'.*'shape': \(4, 3\)/s);
  const { data } = await server.call("session.command", { id, line: `pt ${WEIGHTS}` });
  const values = (data as { values: number[][] }).values.flat();
  expect(npy.subarray(start)).toEqual(Buffer.from(new Float32Array(values).buffer));
  expect(String(await saved("w.txt"))).toContain("dtype: float32");

  addresses.push(page.url(), ...[...downloads.values()].map((download) => download.url()));
  expect(addresses.join()).toContain("/exports/");
  expect(addresses.join()).not.toContain(server.token);
});

test("Tab completes commands and tensors, and leaves an empty prompt", async ({ ui, page }) => {
  async function typeThenTab(text: string): Promise<void> {
    await ui.prompt.pressSequentially(text);
    await ui.prompt.press("Tab");
  }
  await typeThenTab("print_t");
  await expect(ui.prompt).toHaveValue("print_tensor ");
  await typeThenTab("out");
  await expect(ui.prompt).toHaveValue("print_tensor output/");
  const offered = page.getByRole("list", { name: "Completions" });
  await expect(offered).toContainText(WEIGHTS);
  await typeThenTab("wei");
  await expect(ui.prompt).toHaveValue(/^print_tensor output\/weights\/Variable/);

  await ui.prompt.fill("");
  await expect(offered).toBeHidden();
  await page.keyboard.press("Tab");
  await expect(ui.prompt).not.toBeFocused();
});

test("two pages see what the other ran, also from before they opened", async ({ server, ui, page, context }) => {
  await ui.command("run");
  const other = new Debugger(await context.newPage(), server);
  await other.open();
  await expect(other.page.getByRole("log")).toContainText(/browser-\w+ ran run/);

  await other.command("pt nothing");
  await server.call("session.command", { id, line: "run_info", client: "<b>ada</b>" });
  const log = page.getByRole("log");
  await expect(log).toContainText(/browser-\w+ tried pt nothing, which failed<b>ada<\/b> ran run_info/);
  await expect(log).not.toContainText(/browser-\w+ ran run/);
});

test("the stepper has a toolbar that the keyboard can repeat, and exit leaves it and then the console", async ({
  ui,
  page,
}) => {
  await ui.command("invoke_stepper");
  const position = (computed: number) => page.locator("header").getByText(new RegExp(`^${computed} of \\d+ nodes`));
  await expect(position(0)).toBeVisible();
  await expect(ui.button("Back")).toBeDisabled();
  await ui.button("Step").focus();
  for (const computed of [1, 2]) {
    await page.keyboard.press("Enter");
    await expect(position(computed)).toBeVisible();
  }
  await ui.button("Back").click();
  await expect(position(1)).toBeVisible();
  await ui.button("Exit the stepper").click();
  await expect(ui.button("Continue")).toBeEnabled();

  await ui.command("exit");
  await expect(ui.prompt).not.toBeFocused();
  await expect(ui.state).toHaveText("paused");
});

test("a watched tensor is charted, and the stops of a job that has ended can be read", async ({ ui, page }) => {
  await ui.command(`watch ${WEIGHTS}`);
  await ui.command("run -t 5");
  await page.getByRole("combobox", { name: "Series" }).selectOption(`${WEIGHTS} max`);
  await expect(page.getByRole("img", { name: `${WEIGHTS} max over` })).toBeVisible();

  await ui.command("continue");
  await expect(ui.state).toHaveText("finished");
  await ui.tensors.getByRole("button", { name: WEIGHTS, exact: true }).click();
  await expect(await ui.answer(`pt ${WEIGHTS}`)).toContainText("array([[");
  await expect(await ui.command("lt --stop 1")).toContainText(WEIGHTS);
});
