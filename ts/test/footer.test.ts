import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { createClient } from "../src/client.js";
import type {} from "../src/footer.js";
import { figuresOf, noBrowser, visit } from "./browser.js";
import { summary } from "./events.js";
import { newFolder, serve, start } from "./programs.js";

async function openChat() {
  const chat = await start("chat", ["-port", "0", "-db", join(newFolder(), "chat.sqlite")]);
  onTestFinished(async () => void (await chat.stop()));
  return visit(chat.url);
}

/** Opens a page with a strict CSP whose origin has the API and the runs r1 and r2. */
async function openStrictPage(tolerate?: RegExp) {
  const { url } = await serve();
  await createClient({ baseUrl: url }).send([summary("r1"), summary("r2", { duration_ms: 2000, cost: null })]);
  const page = await visit(`${url}/agents`, { tolerate });
  const define = () => page.evaluate('import("/assets/footer.js").then(() => {})');
  return { page, define, line: () => page.locator('run-usage-footer [part="line"]').allTextContents() };
}

describe.skipIf(noBrowser)("<run-usage-footer>", () => {
  test("in the chat example, it is part of the response and survives a reload", async () => {
    const page = await openChat();
    const lines = page.locator('article.assistant > run-usage-footer [part="line"]');
    for (const [i, text] of ["hello", "be quiet"].entries()) {
      await page.getByRole("textbox").fill(text);
      await page.keyboard.press("Enter");
      await lines.nth(i).waitFor();
    }
    const live = await lines.allTextContents();
    expect(live).toEqual([
      expect.stringMatching(/^[\d.]+ m?s · 1,328 tokens · 1 call · \$0\.\d+ estimated$/),
      expect.stringMatching(/^[\d.]+ m?s · Tokens: Unavailable · 1 call$/),
    ]);

    await page.reload();
    await expect.poll(() => lines.allTextContents()).toEqual(live);
    expect(await page.getByRole("log").locator("> *").count()).toBe(4);

    const first = page.locator("run-usage-footer").first();
    expect(await first.getByText("Model calls").isVisible()).toBe(false);
    await first.locator("summary", { hasText: "Run details" }).press("Enter");
    expect(await first.getByText("Model calls").isVisible()).toBe(true);
    const labels = await first.locator("dt").allTextContents();
    expect(labels).toEqual(["Run time", "Model calls", "Input", "Output", "Cache read", "Estimated cost"]);

    await page.getByRole("link", { name: "dashboard" }).click(); // mounted under /usage
    expect((await figuresOf(page)).Runs).toBe("2");
  });

  test("it takes a summary that was set before it was defined, under a strict CSP", async () => {
    const { page, define, line } = await openStrictPage();
    await page.evaluate((given) => {
      document.body.appendChild(document.createElement("run-usage-footer")).summary = given;
    }, summary("given"));
    await define();
    expect(await line()).toEqual(["1.5 s · 1,280 tokens · 1 call · $0.0050 estimated"]);
    expect(await page.locator("run-usage-footer").evaluate((footer) => getComputedStyle(footer).display)).toBe("block");
  });

  test("it follows run-id, and says when a run is unknown", async () => {
    const { page, define, line } = await openStrictPage(/404/);
    await define();
    await page.evaluate(() => document.body.append(document.createElement("run-usage-footer")));
    const show = (id: string) =>
      page.locator("run-usage-footer").evaluate((it, id) => it.setAttribute("run-id", id), id);
    await show("r2");
    await expect.poll(line).toEqual(["2.0 s · 1,280 tokens · 1 call"]);
    await show("gone");
    await expect.poll(line).toEqual(["Usage unavailable"]);
  });

  test("it says so when it is given something other than a summary", async () => {
    const { page, define, line } = await openStrictPage();
    await define();
    const told = await page.evaluate(() => {
      const footer = document.body.appendChild(document.createElement("run-usage-footer"));
      return new Promise((resolve) => {
        footer.addEventListener("error", (event) => resolve(event.error.message));
        footer.summary = JSON.parse("{}");
      });
    });
    expect([told, await line()]).toEqual(["the summary is not a run_usage_summary", ["Usage unavailable"]]);
  });

  test("a slow answer for an earlier run does not replace a later one", async () => {
    const { page, define, line } = await openStrictPage();
    await define();
    await page.evaluate(
      async ([early, late]) => {
        const answers: ((found: typeof early) => void)[] = [];
        const footer = document.body.appendChild(document.createElement("run-usage-footer"));
        footer.client = { summary: () => new Promise((resolve) => answers.push(resolve)) };
        for (const id of ["early", "late"]) {
          footer.runId = id;
          await new Promise((resolve) => setTimeout(resolve));
        }
        answers[1]?.(late);
        answers[0]?.(early);
      },
      [summary("early"), summary("late", { duration_ms: 7, cost: null })] as const,
    );
    expect(await line()).toEqual(["7 ms · 1,280 tokens · 1 call"]);
  });
});
