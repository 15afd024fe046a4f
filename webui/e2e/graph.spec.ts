import type { Page } from "@playwright/test";
import { expect } from "@playwright/test";
import { heldTest, test } from "./fixtures";

function partsOf(page: Page) {
  const graph = page.getByRole("region", { name: "Graph", exact: true });
  return {
    graph,
    box: (name: string) => graph.locator(`.graph-item[aria-label^="${name},"]`),
    search: graph.getByRole("combobox", { name: "Find a node" }),
    inspector: graph.getByRole("complementary", { name: "Selected node" }),
  };
}

heldTest("the graph opens on the fault, and can be explored by keys, links and Back", async ({ ui, page }) => {
  const { graph, box, search, inspector } = partsOf(page);
  await ui.open("graph");
  await expect(box("cross_entropy/Log")).toHaveAccessibleName(/Inf, origin of the fault/);
  await expect(box("cross_entropy/Log")).toBeInViewport({ ratio: 1 });
  await expect(box("loss/Mean")).toHaveAccessibleName(/NaN, damaged by the fault/);
  await expect(graph.locator(".graph-wire.fault")).toHaveCount(3);

  await box("cross_entropy/Log").focus();
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await expect(inspector.getByRole("heading", { level: 2 })).toHaveText("cross_entropy/Mul");
  await inspector.getByRole("link", { name: "cross_entropy/Log:0" }).click();
  await expect(inspector).toContainText("The fault began here.");
  await expect(inspector.getByRole("link", { name: "debug_mnist.json:22" })).toHaveAttribute("href", /line=22/);
  await ui.expectAccessible();
  await page.goBack();
  await expect(box("cross_entropy/Mul")).toHaveAttribute("aria-current", "true");

  await box("cross_entropy/").press("Enter");
  await expect(box("cross_entropy/")).toHaveAccessibleName(/3 with NaN or Inf, origin of the fault/);
  await expect(box("cross_entropy/")).toBeFocused();
  await expect(inspector).toBeHidden();

  await page.keyboard.press("/");
  await search.fill("no such thing");
  await expect(graph).toContainText("No node matches");
  await search.fill("HIDDEN/ matmul");
  await search.press("Enter");
  await expect(box("hidden/MatMul")).toBeInViewport({ ratio: 1 });
  await graph.getByRole("radiogroup").getByText("Time").click();
  await expect(page).toHaveURL(/colour=time/);
  await page.reload();
  await expect(box("hidden/MatMul")).toHaveAccessibleName(/\d [µm]?s$/);
  await expect(box("hidden/MatMul")).toHaveAttribute("aria-current", "true");
  await expect(box("cross_entropy/")).toHaveAttribute("aria-expanded", "false");
  await ui.expectAccessible();

  const before = await box("hidden/MatMul").boundingBox();
  if (before === null) throw new Error("the node has no box");
  await box("hidden/MatMul").hover();
  await page.mouse.down();
  await page.mouse.move(before.x + before.width / 2 + 60, before.y + before.height / 2, { steps: 3 });
  await page.mouse.up();
  await expect.poll(async () => (await box("hidden/MatMul").boundingBox())?.x).toBeCloseTo(before.x + 60, -1);
  await ui.button("Zoom in").click();
  await expect.poll(async () => (await box("hidden/MatMul").boundingBox())?.width).toBeCloseTo(before.width * 1.3, 0);

  await ui.open("graph", { node: "<img src=x>" });
  await expect(inspector).toContainText('no node "<img src=x>"');
});

test.describe(() => {
  test.use({ subcommand: "serve" });

  test("a node of a long flat graph takes a breakpoint, and the stepper is followed to it", async ({
    ui,
    page,
    server,
  }) => {
    const { box, search, inspector } = partsOf(page);
    const chain = Object.fromEntries(Array.from({ length: 300 }, (_, i) => [`h${i + 1}`, `tanh(h${i})`]));
    const spec = {
      version: 1,
      params: { max_steps: 9, batch_size: 8 },
      input: { format: "synthetic", x: { shape: [4] }, label: { classes: 3 } },
      model: { h0: "x * 2", ...chain, output: "dense(h300, 3)", loss: "mean(softmax_cross_entropy(output, label))" },
      train: { minimize: "loss", optimizer: "adam" },
    };
    await server.call("session.create", { spec, paused: true });
    await ui.open("graph");
    await search.fill("h200/Tanh");
    await search.press("Enter");
    await expect(box("h200/Tanh")).toBeInViewport({ ratio: 1 });
    await expect(box("h100/Tanh")).toHaveCount(0);

    await ui.button("Set breakpoint").click();
    await ui.answer("break h200/Tanh");
    await expect(box("h200/Tanh")).toHaveAccessibleName(/breakpoint$/);
    await page.keyboard.press("b");
    await expect(box("h200/Tanh")).not.toHaveAccessibleName(/breakpoint/);

    await ui.command("invoke_stepper");
    await expect(inspector).toContainText("The stepper has yet to compute it.");
    await ui.button("Compute to here").click();
    await ui.answer("cont h200/Tanh");
    await expect(box("h201/Tanh")).toHaveAccessibleName(/no value, computed next/);
    await expect(box("h201/Tanh")).toBeInViewport({ ratio: 1 });
    await expect(inspector).toContainText("float32 (8, 4)");
  });
});
