import AxeBuilder from "@axe-core/playwright";
import { test as base, expect, type Locator, type Page } from "@playwright/test";
import { fragmentOf, type ViewId } from "../src/lib/link";
import { Trainstop } from "./trainstop";
import { Tunnel } from "./tunnel";

/** The parts of the page, found as a screen reader would find them. */
export class Debugger {
  readonly sessions: Locator;
  readonly heading: Locator;
  readonly state: Locator;
  readonly prompt: Locator;
  readonly tensors: Locator;
  readonly incident: Locator;
  readonly chart: Locator;

  constructor(
    readonly page: Page,
    private readonly server: Trainstop,
  ) {
    this.sessions = page.getByRole("navigation", { name: "Sessions" }).getByRole("link");
    this.heading = page.getByRole("heading", { level: 1 });
    this.state = page.locator("header").getByRole("status");
    this.prompt = page.getByRole("textbox", { name: "Command" });
    this.tensors = page.getByRole("region", { name: "Tensors", exact: true });
    this.incident = page.getByRole("region", { name: "Incident", exact: true });
    this.chart = page.getByRole("img", { name: /^Loss over/ });
  }

  /** Opens the newest session, or `params.session`. With no view it lands where an alert's link would. */
  async open(view: ViewId | null = null, { session, ...params }: Record<string, string> = {}): Promise<void> {
    const fragment = fragmentOf({ session: session ?? (await this.server.newestSession()), view, params });
    await this.page.goto(`${this.server.link.origin}/${fragment}&token=${this.server.token}`);
  }

  tab(name: string): Locator {
    return this.page.getByRole("navigation", { name: "Views" }).getByRole("link", { name });
  }

  /** Waits until a view is on show and nothing in it is loading. */
  async settled(): Promise<void> {
    await expect(this.page.locator(".view > *").first()).toBeAttached();
    await expect(this.page.locator('main [aria-busy="true"]')).toHaveCount(0);
  }

  /** axe-core has no serious or critical finding on the page as it is now. */
  async expectAccessible(): Promise<void> {
    const { violations } = await new AxeBuilder({ page: this.page })
      .setLegacyMode()
      .options({ resultTypes: ["violations"] })
      .analyze();
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    expect(
      serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`)),
    ).toEqual([]);
  }

  button(name: string): Locator {
    return this.page.getByRole("button", { name, exact: true });
  }

  async type(line: string): Promise<void> {
    await this.prompt.fill(line);
    await this.prompt.press("Enter");
  }

  /** The console's entry for `line`, once it has its answer. */
  async answer(line: string): Promise<Locator> {
    const entry = this.page.getByRole("article", { name: line, exact: true }).last();
    await expect(entry).toHaveAttribute("aria-busy", "false");
    return entry;
  }

  async command(line: string): Promise<Locator> {
    await this.type(line);
    return this.answer(line);
  }
}

interface Fixtures {
  subcommand: "demo" | "serve";
  /** Errors that the browser is expected to log, in a test that breaks the connection on purpose. */
  expectedErrors: RegExp | null;
  server: Trainstop;
  tunnel: Tunnel;
  ui: Debugger;
}

export const test = base.extend<Fixtures>({
  subcommand: ["demo", { option: true }],
  expectedErrors: [null, { option: true }],

  server: ({ subcommand }, use) => Trainstop.run(subcommand, use),

  tunnel: async ({ server }, use) => {
    const tunnel = new Tunnel(server.link);
    await tunnel.open();
    await use(tunnel);
    tunnel.close();
  },

  /** Fails its test on an error in the browser's console, such as a breach of the CSP, or a request to another origin. */
  ui: async ({ page, expectedErrors, server }, use) => {
    const errors: string[] = [];
    const hosts = new Set<string>();
    page.on("console", (message) => {
      if (message.type() === "error") errors.push(message.text());
    });
    page.on("pageerror", (error) => errors.push(String(error)));
    page.on("request", (request) => hosts.add(new URL(request.url()).host));
    page.on("websocket", (socket) => hosts.add(new URL(socket.url()).host));

    await use(new Debugger(page, server));

    expect(errors.filter((error) => !expectedErrors?.test(error))).toEqual([]);
    expect([...hosts]).toEqual([new URL(page.url()).host]);
  },
});

/** For tests that only look: they share one demo job, which is held at its incident and must stay there. */
export const heldTest = test.extend<object, { heldServer: Trainstop }>({
  heldServer: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
    ({}, use) =>
      Trainstop.run("demo", async (server) => {
        const id = await server.newestSession();
        for (const line of ["run", "continue"]) await server.call("session.command", { id, line });
        await use(server);
      }),
    { scope: "worker" },
  ],
  server: ({ heldServer }, use) => use(heldServer),
});
