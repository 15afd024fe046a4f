import { expect, type Request } from "@playwright/test";
import { heldTest } from "../e2e/fixtures";
import { printTable } from "./report";

heldTest("what the page downloads", async ({ ui, page }) => {
  const requests: Request[] = [];
  page.on("request", (request) => requests.push(request));
  async function row(what: string): Promise<string[]> {
    await expect(page.locator(".view > *").first()).toBeVisible();
    await expect(page.locator('.view [aria-busy="true"]')).toHaveCount(0);
    const sizes = await Promise.all(requests.map((request) => request.sizes()));
    const bytes = sizes.reduce((sum, size) => sum + size.responseHeadersSize + size.responseBodySize, 0);
    return [what, String(requests.length), (bytes / 1000).toFixed(1)];
  }

  await ui.open();
  await expect(ui.incident).toBeVisible();
  const rows = [await row("an alert's link (under 300 KB)")];
  for (const tab of await page.getByRole("navigation", { name: "Views" }).getByRole("link").all()) {
    await tab.click();
    await expect(tab).toHaveAttribute("aria-current", "page");
    rows.push(await row(`and then ${(await tab.innerText()).trim()}`));
  }
  printTable("an empty cache", ["After", "Requests so far", "KB so far, as sent"], rows);
});
