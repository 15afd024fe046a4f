import { readFile } from "node:fs/promises";
import { expect, type Locator, type Page } from "@playwright/test";
import type { TensorValues } from "../src/api/types";
import { heldTest, test } from "./fixtures";

function parts(page: Page) {
  const viewer = page.getByRole("region", { name: "Tensor viewer" });
  return {
    viewer,
    stage: viewer.getByRole("application"),
    picture: viewer.getByRole("img", { name: /^(Heatmap|Numbers) of/ }),
    index: viewer.getByRole("textbox", { name: "Index" }),
    value: viewer.getByRole("status", { name: "Value" }),
    statistics: viewer.getByRole("list", { name: "Statistics" }),
  };
}

/** Where the canvas has the colour of a token: how many pixels, and their middle. */
function pixelsOf(canvas: Locator, token: string) {
  return canvas.evaluate((element: HTMLCanvasElement, name) => {
    const wanted = Number.parseInt(getComputedStyle(element).getPropertyValue(name).slice(1), 16);
    const copy = new OffscreenCanvas(element.width, element.height).getContext("2d");
    copy?.drawImage(element, 0, 0);
    const pixels = new DataView(
      copy?.getImageData(0, 0, element.width, element.height).data.buffer ?? new ArrayBuffer(0),
    );
    let [count, x, y] = [0, 0, 0];
    for (let i = 0; i < pixels.byteLength / 4; i++) {
      if (pixels.getUint32(4 * i) >>> 8 !== wanted) continue;
      [count, x, y] = [count + 1, x + (i % element.width), y + Math.floor(i / element.width)];
    }
    return { count, x: x / count, y: y / count };
  }, token);
}

async function saved(page: Page, button: Locator) {
  const [download] = await Promise.all([page.waitForEvent("download"), button.click()]);
  const file = await readFile(await download.path());
  const start = 10 + file.readUInt16LE(8);
  return {
    name: download.suggestedFilename(),
    header: file.toString("latin1", 0, start),
    at: (i: number) => file.readFloatLE(start + 4 * i),
  };
}

heldTest("the viewer finds, explains, compares and saves the demo's values", async ({ ui, page, server }) => {
  const { viewer, stage, picture, index, value, statistics } = parts(page);
  const id = await server.newestSession();
  const { data } = await server.call("session.command", { id, line: "pt cross_entropy/Log:0", passive: true });
  const logs = ((data as TensorValues).values as unknown[][]).flat().map(Number);
  const infinite = [...logs.keys()]
    .filter((i) => logs[i] === -Infinity)
    .map((i) => `[${Math.floor(i / 10)}, ${i % 10}]`);

  await ui.open("tensors", { tensor: "cross_entropy/Log:0" });
  await expect(statistics).toContainText(`${infinite.length} -Inf`);
  await expect(picture).toHaveAccessibleName("Heatmap of [:, :], rows 0 to 99, columns 0 to 9");

  await test.step("jumps go round the infinities, and Back retraces them", async () => {
    await viewer.getByRole("button", { name: "Next Inf" }).click();
    await expect(value).toHaveText(`${infinite[0]} = -Inf`);
    await expect(picture).toHaveAccessibleName(/^Numbers/);
    await page.keyboard.press("n");
    await expect(index).toHaveValue(String(infinite[1]));
    await page.goBack();
    await expect(index).toHaveValue(String(infinite[0]));
    await page.keyboard.press("Shift+N");
    await expect(index).toHaveValue(String(infinite.at(-1)));
    await viewer.getByRole("button", { name: "Why?" }).click();
    await expect(page.getByRole("article", { name: /^why / })).toContainText("log of 0");
    await ui.expectAccessible();
  });

  await test.step("keys move the mark", async () => {
    await stage.press("Control+End");
    await stage.press("ArrowUp");
    await stage.press("Home");
    await stage.press("ArrowRight");
    await expect(value).toContainText("[98, 1] =");
    await expect
      .poll(async () => Math.fround(Number(await value.locator("b").textContent())))
      .toBe(Math.fround(Number(logs[981])));
  });

  await test.step("the histogram counts every element, and zooms", async () => {
    await viewer.getByRole("radio", { name: "Histogram" }).check();
    const histogram = viewer.getByRole("img", { name: /^Histogram/ });
    await expect(histogram).toHaveAccessibleName(
      new RegExp(`of ${1000 - infinite.length} finite .*, ${infinite.length} -Inf`),
    );
    await viewer.getByRole("spinbutton", { name: "Lowest value" }).fill("-10");
    await page.keyboard.press("Enter");
    await expect(histogram).toHaveAccessibleName(
      new RegExp(`of ${logs.filter((log) => log >= -10).length} finite values from -10 to 0`),
    );
  });

  await test.step("a batch of flat rows is shown as images", async () => {
    await ui.open("tensors", { tensor: "input/x-input:0", mode: "image", at: "99,0" });
    await expect(viewer.getByRole("link", { name: /^\[99, :\], 0 to / })).toHaveAttribute("aria-current", "true");
    await expect(viewer.getByRole("status", { name: "Images shown" })).toContainText("to 99 of 100");
  });

  await test.step("Adam's first step moved each bias by the learning rate", async () => {
    await ui.open("tensors", { tensor: "output/biases/Variable:0", at: "3" });
    await viewer.getByRole("combobox", { name: "Difference from" }).selectOption("2");
    await expect(value).toContainText(/= -?0\.02(5|49)\d* from 0\.1 to/);
    const file = await saved(page, viewer.getByRole("button", { name: "Download the difference as .npy" }));
    expect(file.name).toBe("output_biases_Variable_minus_stop_2.npy");
    expect(Math.abs(file.at(3))).toBeCloseTo(0.025, 4);

    await ui.open("tensors", { tensor: "output/biases/Variable:0", against: "77" });
    await expect(viewer.getByRole("alert")).toContainText("It cannot be compared with stop 77");
  });

  await ui.open("tensors", { tensor: "<img src=x>" });
  await expect(viewer.getByRole("alert")).toContainText("<img src=x> cannot be shown");
});

test.describe(() => {
  test.use({ subcommand: "serve" });

  test("one NaN among millions shows at every zoom, in any slice", async ({ ui, page, server }) => {
    const { viewer, stage, picture, index, value } = parts(page);
    const flat = (a: number, b: number, c: number) => (a * 1500 + b) * 900 + c;
    const spec = {
      version: 1,
      input: { format: "synthetic", x: { shape: [4] } },
      model: {
        ramp: "arange(2700000, dtype='float32').reshape(2, 1500, 900) + 0 * mean(x)",
        needle: `where(ramp == ${flat(1, 1234, 567)}, nan, ramp)`,
        loss: "mean(dense(x, 1)) + mean(needle)",
      },
      train: { minimize: "loss", optimizer: "adam" },
    };
    const { id } = await server.call("session.create", { spec });
    await server.call("session.wait", { id, timeout: 60 });
    const cellsSent: number[] = [];
    page.on("websocket", (socket) =>
      socket.on("framereceived", ({ payload }) => {
        const flags = JSON.parse(String(payload)).result?.flags;
        if (flags !== undefined) cellsSent.push(atob(flags).length);
      }),
    );

    await ui.open("tensors", { tensor: "needle/Where:0", at: "0,700,800" });
    await expect(value).toHaveText(`[0, 700, 800] = ${flat(0, 700, 800)}`);
    await ui.settled();
    expect(cellsSent.reduce((sum, cells) => sum + cells)).toBeLessThan(70_000);

    await stage.press("Escape");
    await stage.press("f");
    await expect(picture).toHaveAccessibleName("Heatmap of [0, :, :], rows 0 to 1499, columns 0 to 899");
    await ui.settled();
    expect((await pixelsOf(picture, "--danger")).count).toBe(0);
    await viewer.getByRole("spinbutton", { name: "Position on axis 0" }).fill("1");
    await expect.poll(async () => (await pixelsOf(picture, "--danger")).count).toBeGreaterThan(20);

    await test.step("a click on the glyph marks the very element, and the wheel zooms to it", async () => {
      const { x, y } = await pixelsOf(picture, "--danger");
      await stage.click({ position: { x: x + 3, y: y - 3 } });
      await expect(value).toHaveText("[1, 1234, 567] = NaN");
      await page.mouse.wheel(0, -240);
      await expect(picture).not.toHaveAccessibleName(/rows 0 to 1499/);
      await expect.poll(async () => (await pixelsOf(picture, "--danger")).count).toBeGreaterThan(20);
    });

    await test.step("a drag pans, and leaves the mark alone", async () => {
      const before = await pixelsOf(picture, "--danger");
      await stage.dragTo(stage, { sourcePosition: { x: 200, y: 100 }, targetPosition: { x: 200, y: 60 } });
      await expect.poll(async () => before.y - (await pixelsOf(picture, "--danger")).y).toBeCloseTo(40, -1);
      await expect(index).toHaveValue("[1, 1234, 567]");
    });

    await test.step("a reload shows the same axes, slice and zoom", async () => {
      await viewer.getByRole("combobox", { name: "Role of axis 0" }).selectOption("columns");
      await stage.press("z");
      await expect(picture).toHaveAccessibleName(/^Numbers of \[:, :, 567\], rows 12\d\d to 12\d\d, columns 0 to 1/);
      const seen = await picture.getAttribute("aria-label");
      await expect(page).toHaveURL(/zoom=1234/);
      await page.reload();
      await expect(picture).toHaveAccessibleName(String(seen));
      await ui.expectAccessible();
    });

    const file = await saved(page, viewer.getByRole("button", { name: "Download the slice as .npy" }));
    expect(file.header).toContain("(2, 1500)");
    expect([file.at(1), file.at(1500 + 1234)]).toEqual([flat(0, 1, 567), Number.NaN]);

    await viewer.getByRole("button", { name: "Largest" }).click();
    await expect(value).toHaveText("[1, 1499, 899] = 2699999");
    await index.fill("0, -1, 2");
    await index.press("Enter");
    await expect(value).toHaveText(`[0, 1499, 2] = ${flat(0, 1499, 2)}`);
  });
});

test.describe(() => {
  test.use({ subcommand: "serve", hasTouch: true, deviceScaleFactor: 2 });

  test("fingers mark and zoom a bundle's tensor on a dense screen", async ({ ui, page, server }, info) => {
    const { stage, picture, value } = parts(page);
    const { id } = await server.call("session.create", {
      spec: "examples/faults/bad_record.json",
      set: { batch_size: 48 },
    });
    await server.call("session.wait", { id, timeout: 60 });
    await ui.open("incident");
    const [download] = await Promise.all([page.waitForEvent("download"), ui.button("Download the bundle").tap()]);
    const path = info.outputPath(download.suggestedFilename());
    await download.saveAs(path);
    const bundle = await server.call("session.open", { path });
    await ui.open("tensors", { session: bundle.id, tensor: "input/x:0" });
    await expect(picture).toHaveAccessibleName(/rows 0 to 47/);

    await expect.poll(async () => (await pixelsOf(picture, "--value-infinite")).count).toBeGreaterThan(20);
    const { x, y } = await pixelsOf(picture, "--value-infinite");
    await stage.tap({ position: { x: x / 2, y: y / 2 } });
    await expect(value).toHaveText(/^\[\d+, 2\] = \+Inf$/);

    const box = await stage.boundingBox();
    const fingers = (apart: number) =>
      [-apart, apart].map((by) => ({ x: (box?.x ?? 0) + 100, y: (box?.y ?? 0) + 200 + by }));
    const screen = await page.context().newCDPSession(page);
    await screen.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: fingers(20) });
    for (const apart of [40, 80])
      await screen.send("Input.dispatchTouchEvent", { type: "touchMove", touchPoints: fingers(apart) });
    await screen.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
    await expect(picture).toHaveAccessibleName(/^Numbers .*rows [1-9]/);
    await expect(value).toHaveText(/Inf$/);
  });
});
