import { type Browser, type BrowserContextOptions, chromium, type Locator, type Page } from "playwright-core";
import { afterAll, expect, inject, onTestFinished } from "vitest";

export const noBrowser = !inject("chromium");

let browser: Promise<Browser> | undefined;
afterAll(async () => (await browser)?.close());

interface Visit extends BrowserContextOptions {
  /** The console errors that the test causes on purpose. */
  tolerate?: RegExp;
  before?: (page: Page) => Promise<unknown>;
}

/** Opens a page. The test fails if the page logs an error, or asks another origin for anything. */
export async function visit(url: string, { tolerate, before, ...options }: Visit = {}): Promise<Page> {
  browser ??= chromium.launch({ executablePath: inject("chromium") });
  const context = await (await browser).newContext({ viewport: { width: 1360, height: 900 }, ...options });
  const page = await context.newPage();
  const faults: string[] = [];
  page.on("console", (message) => ["error", "warning"].includes(message.type()) && faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(String(error)));
  page.on("request", (request) => new URL(request.url()).origin !== new URL(url).origin && faults.push(request.url()));
  onTestFinished(async () => {
    const unexpected = faults.filter((fault) => !tolerate?.test(fault));
    await context.close();
    expect(unexpected).toEqual([]);
  });
  await before?.(page);
  await page.goto(url);
  return page;
}

export const panel = (page: Page, name: string) => page.getByRole("region", { name, exact: true });

/** The text of each cell of a panel's table or list, with all its rows shown. A bar has no text, and is left out. */
export async function rowsOf(region: Locator): Promise<string[][]> {
  await region.waitFor();
  for (const more of await region.getByRole("button", { name: "Show all" }).all()) await more.click();
  return region.locator("tbody tr, li").evaluateAll((rows) =>
    rows.map((row) =>
      [...row.querySelectorAll<HTMLElement>(":scope > :not(.chart, .bar)")].map((cell) =>
        // biome-ignore lint/performance/useDomNodeTextContent: the test is of what a reader sees
        cell.innerText.replace(/\s+/g, " ").trim(),
      ),
    ),
  );
}

/** The large numbers at the top of a page, by their labels. */
export async function figuresOf(page: Page): Promise<Record<string, string | null | undefined>> {
  await page.locator(".figures").waitFor();
  return page
    .locator(".figures dt")
    .evaluateAll((labels) => Object.fromEntries(labels.map((dt) => [dt.textContent, dt.nextSibling?.textContent])));
}
