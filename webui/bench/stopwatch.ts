// Times a view from inside the page, so that Playwright's own delays do not count.
import type { Page } from "@playwright/test";

export interface Opening {
  /** Until a frame is drawn in which the view has its content and nothing in it is busy. */
  shownMs: number;
  /** Until the last answer from the server is drawn, as when a quick picture has been refined. */
  settledMs: number;
  /** Of the API's answers. */
  bytes: number;
}

interface Traffic {
  pending: number;
  answers: number;
  bytes: number;
}

declare global {
  interface Window {
    traffic: Traffic;
  }
}

/** Counts the calls of every page that is loaded from now on. */
export async function countTraffic(page: Page): Promise<void> {
  await page.addInitScript(() => {
    const traffic = { pending: 0, answers: 0, bytes: 0 };
    window.traffic = traffic;
    window.WebSocket = class extends WebSocket {
      constructor(url: string | URL, protocols?: string | string[]) {
        super(url, protocols);
        this.addEventListener("message", ({ data }: MessageEvent<string>) => {
          if (/^\{[^{]*"method":/.test(data)) return; // a notification
          traffic.pending--;
          traffic.answers++;
          traffic.bytes += data.length;
        });
      }

      override send(data: string): void {
        traffic.pending++;
        super.send(data);
      }
    };
  });
}

/**
 * Follows a link to `fragment`, and waits until `content` matches an element and the page has gone quiet. With no fragment
 * it times the page's load.
 */
export function timeOpening(page: Page, fragment: string | null, content: string): Promise<Opening> {
  return page.evaluate(
    async ({ fragment, content }) => {
      const QUIET_MS = 500;
      const PATIENCE_MS = 60_000;
      const { traffic } = window;
      const drawn = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
      const [start, bytes] = fragment === null ? [0, 0] : [performance.now(), traffic.bytes];
      if (fragment !== null) location.hash = fragment;

      let shownMs: number | undefined;
      let settledMs = 0;
      let answers = traffic.answers;
      while (shownMs === undefined || performance.now() - start < settledMs + QUIET_MS) {
        await drawn();
        const now = performance.now() - start;
        const isReady = document.querySelector(content) && !document.querySelector('.view [aria-busy="true"]');
        if (shownMs === undefined || traffic.pending > 0 || traffic.answers !== answers) settledMs = now;
        if (isReady) shownMs ??= now;
        answers = traffic.answers;
        if (now > PATIENCE_MS) throw new Error(`${location.hash} never settled with ${content}`);
      }
      return { shownMs, settledMs, bytes: traffic.bytes - bytes };
    },
    { fragment, content },
  );
}
