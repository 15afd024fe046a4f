import { readFile } from "node:fs/promises";
import { type Download, expect } from "@playwright/test";
import { Debugger, test } from "./fixtures";
import { TINY_JOB } from "./tiny-job";

const WEIGHTS = "output/weights/Variable:0";

test.use({ subcommand: "serve" });

let id: string;
test.beforeEach(async ({ server, ui }) => {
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

test("the prompt completes, remembers and searches, and so does the output", async ({ ui, page }) => {
  async function typeThenTab(text: string): Promise<void> {
    await ui.prompt.pressSequentially(text);
    await ui.prompt.press("Tab");
  }
  await typeThenTab("print_t");
  await expect(ui.prompt).toHaveValue("print_tensor ");
  await expect(page.locator(".prompt-usage")).toContainText("print_tensor TENSOR");
  await typeThenTab("out");
  await expect(ui.prompt).toHaveValue("print_tensor output/");
  const offered = page.getByRole("listbox", { name: "Completions" });
  await page.keyboard.press("Tab");
  await expect(ui.prompt).toHaveValue(`print_tensor ${await offered.getByRole("option").first().textContent()}`);
  await ui.expectAccessible();
  await offered.getByRole("option", { name: WEIGHTS, exact: true }).click();
  await page.keyboard.press("Enter");
  await ui.answer(`print_tensor ${WEIGHTS}`);
  await expect(await ui.command("pt output/weigts/Variable:0")).toContainText(WEIGHTS);
  await ui.command("help");

  await page.keyboard.press("Control+f");
  await page.getByRole("searchbox", { name: "Find in the output" }).fill("DTYPE: f");
  await expect(page.getByRole("log").getByRole("article")).toHaveCount(1);
  await expect(page.getByRole("log").locator(".rich > div")).toHaveText([/dtype: float32/]);
  await page.keyboard.press("Escape");
  await expect(page.getByRole("log").getByRole("article")).toHaveCount(3);

  await page.reload();
  await ui.prompt.press("ArrowUp");
  await expect(ui.prompt).toHaveValue("help");
  await page.keyboard.press("Control+c");
  await page.keyboard.press("Control+r");
  await page.keyboard.type("variable");
  await expect(page.getByRole("listbox", { name: "History" }).getByRole("option")).toHaveCount(2);
  for (const key of ["Control+r", "Enter"]) await page.keyboard.press(key);
  await expect(ui.prompt).toHaveValue(`print_tensor ${WEIGHTS}`);
  await ui.prompt.fill("he");
  await page.keyboard.press("ArrowRight");
  await expect(ui.prompt).toHaveValue("help");

  await ui.prompt.fill("");
  await page.keyboard.press("Tab");
  await expect(ui.prompt).not.toBeFocused();

  await ui.command(`filter add long "'${"x".repeat(500)}' in datum.tensor_name"`);
  expect(await page.getByRole("log").evaluate((log) => log.scrollWidth - log.clientWidth)).toBe(0);

  await ui.type("run -t 100000000");
  await expect(ui.state).toHaveText("running");
  await page.keyboard.press("Control+c");
  await ui.answer("run -t 100000000");
  await ui.command("exit");
  await expect(ui.prompt).not.toBeFocused();
  await expect(ui.state).toHaveText("paused");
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
