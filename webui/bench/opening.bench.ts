// How long each view takes to open on a job of great size, against the demo.
import { mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import { expect, type Page } from "@playwright/test";
import { test } from "../e2e/fixtures";
import { ROOT, Trainstop } from "../e2e/trainstop";
import { fragmentOf } from "../src/lib/link";
import { LONG_RUN, look, prepare } from "./jobs";
import { median, printTable, ratio, setting } from "./report";
import { type Content, countTraffic, type Opening, timeOpening } from "./stopwatch";

const ROUNDS = setting("BENCH_ROUNDS", 9);
const SESSIONS = 2000;
const DEMO = "examples/debug_mnist.json";
const DEEP = "bench/browser/many_tensors.json";

const CONTENT = {
  incident: { selector: ".view .incident" },
  tensors: { selector: '.view [aria-label="Tensors"] .virtual-rows > *' },
  viewer: { selector: ".view .viewer canvas", pixels: { kind: "opaque", leastShare: 0.25 } },
  graph: { selector: ".view .graph-item" },
  source: { selector: ".view .source-line" },
  charts: { selector: ".view canvas", pixels: { kind: "coloured", leastShare: 0.1 } },
  sessions: { selector: ".jobs a" },
} satisfies Record<string, Content>;

interface Place {
  server: Trainstop;
  /** The page is loaded on this session's log, which shares no data with the other views. */
  session: string;
  params?: Record<string, string>;
}

interface Comparison {
  view: keyof typeof CONTENT;
  size: string;
  small: Place;
  big: Place;
}

/** Each time on a new page, which has fetched nothing for the view. */
async function open(page: Page, view: Comparison["view"], { server, session, params = {} }: Place): Promise<Opening> {
  await page.goto("about:blank");
  // The list of sessions comes with the page, so their time is the whole load's.
  if (view === "sessions") {
    await page.goto(`${server.link.origin}/#token=${server.token}`, { waitUntil: "commit" });
    return timeOpening(page, null, CONTENT[view]);
  }
  await page.goto(`${server.link.origin}/${fragmentOf({ session, view: "log", params: {} })}&token=${server.token}`);
  await timeOpening(page, null, { selector: ".view > *" });
  return timeOpening(page, fragmentOf({ session, view: view === "viewer" ? "tensors" : view, params }), CONTENT[view]);
}

async function compare(page: Page, comparisons: readonly Comparison[]): Promise<void> {
  await countTraffic(page);
  const rows: string[][] = [];
  for (const { view, size, ...places } of comparisons) {
    const results = { small: [] as Opening[], big: [] as Opening[] };
    await open(page, view, places.small); // This fills the browser's cache of code.
    for (let round = 0; round < ROUNDS; round++) {
      const order = round % 2 === 0 ? (["big", "small"] as const) : (["small", "big"] as const);
      for (const which of order) results[which].push(await open(page, view, places[which]));
    }
    const of = (which: keyof typeof results, figure: keyof Opening) => results[which].map((each) => each[figure]);
    const both = (figure: keyof Opening, unit = 1) =>
      [of("small", figure), of("big", figure)].map((values) => (median(values) / unit).toFixed(0)).join(" and ");
    const shown = ratio(of("big", "shownMs"), of("small", "shownMs"));
    rows.push([view, size, both("shownMs"), shown, both("settledMs"), both("bytes", 1000)]);
  }
  const heads = ["View", "With", "ms to show: demo and big", "Ratio (at most 2)", "ms until exact", "KB of answers"];
  printTable(`${ROUNDS} rounds`, heads, rows);
}

test.use({ subcommand: "serve" });

test("many tensors and nodes", async ({ server, page }) => {
  const small = { server, session: await prepare(server, { spec: DEMO }) };
  const deep = { server, session: await prepare(server, { spec: DEEP }) };
  const shallower = { server, session: await prepare(server, { spec: DEEP, set: { layers: 140 } }) };
  const list = async ({ session }: Place) => (await look(server, session, "list_tensors")).tensors;
  const tensors = (await list(deep)).length;
  const nodes = (await list(shallower)).filter(({ name }) => name.endsWith(":0")).length;
  expect(tensors).toBeGreaterThanOrEqual(10_000);
  expect(nodes).toBeGreaterThanOrEqual(5000);
  await compare(page, [
    { view: "incident", size: `${tensors} tensors`, small, big: deep },
    { view: "tensors", size: `${tensors} tensors`, small, big: deep },
    { view: "source", size: `${tensors} tensors`, small, big: deep },
    { view: "graph", size: `${nodes} nodes`, small, big: shallower },
  ]);
});

test("a 1 GiB tensor", async ({ server, page }) => {
  const demo = await prepare(server, { spec: DEMO });
  const huge = await prepare(server, { spec: "bench/browser/huge_tensor.json", paused: true }, "run");
  const small = { server, session: demo, params: { tensor: "hidden/weights/Variable:0" } };
  const big = { server, session: huge, params: { tensor: "outer/Mul:0" } };
  await compare(page, [{ view: "viewer", size: "1 GiB", small, big }]);
});

test("a million steps", async ({ server, page }) => {
  const small = { server, session: await prepare(server, { spec: DEMO }) };
  const big = { server, session: await prepare(server, { spec: LONG_RUN }) };
  const { step } = await server.call("session.get", { id: big.session });
  const { dropped } = await server.call("session.metrics", { id: big.session, max_points: 10 });
  await compare(page, [{ view: "charts", size: `${step - dropped} steps`, small, big }]);
});

test("thousands of sessions", async ({ server, page }) => {
  const folder = await mkdtemp(join(ROOT, "build/bench-sessions-"));
  try {
    const session = await prepare(server, { spec: LONG_RUN, max_steps: 100, model_dir: folder });
    for (let count = 1; count < SESSIONS; count++) await server.call("session.open", { path: folder });
    await Trainstop.run("demo", async (other) => {
      const small = { server: other, session: await prepare(other, { spec: DEMO }) };
      await compare(page, [{ view: "sessions", size: `${SESSIONS} sessions`, small, big: { server, session } }]);
    });
  } finally {
    await rm(folder, { recursive: true });
  }
});
