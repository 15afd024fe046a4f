// Times a view from inside the page, so that Playwright's own delays do not count.
import type { Page } from "@playwright/test";

export interface Opening {
  /** Until a frame is drawn in which the view has all its content and nothing in it is busy. */
  shownMs: number;
  /** Until the last answer from the server is drawn, and a picture that began as a sample is exact. */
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

/** What shows that a view has its content. */
export interface Content {
  selector: string;
  /** For canvases: which pixels come from data, and how much of one canvas they must add up to. Axes alone fall short. */
  pixels?: { kind: "opaque" | "coloured"; leastShare: number };
}

/**
 * Follows a link to `fragment`, and waits until the content is there and the page has gone quiet. With no fragment it times
 * the page's load.
 */
export function timeOpening(page: Page, fragment: string | null, content: Content): Promise<Opening> {
  return page.evaluate(
    async ({ fragment, content: { selector, pixels } }) => {
      const QUIET_MS = 500;
      const PATIENCE_MS = 60_000;
      const PROBE_SIDE = 96;
      const { traffic } = window;
      const probe = new OffscreenCanvas(PROBE_SIDE, PROBE_SIDE).getContext("2d", { willReadFrequently: true });

      /** The share of a canvas that data covers, judged by a grid of its pixels. */
      function covered(canvas: HTMLCanvasElement): number {
        if (probe === null || canvas.width * canvas.height === 0) return 0;
        probe.imageSmoothingEnabled = false;
        probe.globalCompositeOperation = "copy";
        probe.drawImage(canvas, 0, 0, PROBE_SIDE, PROBE_SIDE);
        const { data } = probe.getImageData(0, 0, PROBE_SIDE, PROBE_SIDE);
        let count = 0;
        for (let at = 0; at < data.length; at += 4) {
          const isColoured = Math.abs((data[at] ?? 0) - (data[at + 2] ?? 0)) > 80;
          if (pixels?.kind === "opaque" ? data[at + 3] === 255 : isColoured) count++;
        }
        return count / PROBE_SIDE ** 2;
      }

      function amountDrawn(): number {
        if (document.querySelector('.view [aria-busy="true"]')) return 0;
        if (pixels === undefined) return document.querySelector(selector) ? 1 : 0;
        const canvases = [...document.querySelectorAll<HTMLCanvasElement>(selector)];
        const total = canvases.reduce((sum, canvas) => sum + covered(canvas), 0);
        return total < pixels.leastShare ? 0 : total;
      }

      const drawn = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
      const [start, bytes] = fragment === null ? [0, 0] : [performance.now(), traffic.bytes];
      if (fragment !== null) location.hash = fragment;

      const frames: { ms: number; amount: number }[] = [];
      let [now, settledMs, amount, answers] = [0, 0, 0, traffic.answers];
      do {
        await drawn();
        now = performance.now() - start;
        const before = amount;
        amount = amountDrawn();
        frames.push({ ms: now, amount });
        const isWaiting = traffic.pending > 0 || document.querySelector(".viewer-progress") !== null;
        if (amount === 0 || amount !== before || isWaiting || traffic.answers !== answers) settledMs = now;
        answers = traffic.answers;
        if (now > PATIENCE_MS) throw new Error(`${location.hash} never settled with ${selector}`);
      } while (now < settledMs + QUIET_MS);
      // A picture that still lacks a tile or a chart is not yet shown.
      const shownMs = frames.find((frame) => frame.amount >= amount)?.ms ?? now;
      return { shownMs, settledMs, bytes: traffic.bytes - bytes };
    },
    { fragment, content },
  );
}
