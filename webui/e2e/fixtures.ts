import { test as base, expect, type Locator, type Page } from "@playwright/test";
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

  constructor(readonly page: Page) {
    this.sessions = page.getByRole("navigation", { name: "Sessions" }).getByRole("link");
    this.heading = page.getByRole("heading", { level: 1 });
    this.state = page.getByRole("status");
    this.prompt = page.getByRole("textbox", { name: "Command" });
    this.tensors = page.getByRole("region", { name: "Tensors" });
    this.incident = page.getByRole("region", { name: "Incident" });
    this.chart = page.getByRole("img", { name: /^Loss over/ });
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
  ui: async ({ page, expectedErrors, server: _outlivesThePage }, use) => {
    const errors: string[] = [];
    const hosts = new Set<string>();
    page.on("console", (message) => {
      if (message.type() === "error") errors.push(message.text());
    });
    page.on("pageerror", (error) => errors.push(String(error)));
    page.on("request", (request) => hosts.add(new URL(request.url()).host));
    page.on("websocket", (socket) => hosts.add(new URL(socket.url()).host));

    await use(new Debugger(page));

    expect(errors.filter((error) => !expectedErrors?.test(error))).toEqual([]);
    expect([...hosts]).toEqual([new URL(page.url()).host]);
  },
});
