import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import {
  type BreakdownRow,
  type Cost,
  formatBreakdown,
  formatCost,
  formatDuration,
  formatFooter,
  formatTokens,
  type RunUsageSummary,
} from "../src/index.js";
import { repository } from "./programs.js";

// The Go formatters pass the same table.
const examples: {
  duration: { ms: number; want: string }[];
  tokens: { count: number | null; want: string }[];
  cost: { cost: Cost | null; want: string }[];
  footer: { name: string; summary: RunUsageSummary; want: string; breakdown: BreakdownRow[] }[];
} = JSON.parse(readFileSync(join(repository, "go/usage/testdata/formats.json"), "utf8"));

test.each(examples.duration)("$ms ms is $want", ({ ms, want }) => expect(formatDuration(ms)).toBe(want));
test.each(examples.tokens)("$count tokens are $want", ({ count, want }) => expect(formatTokens(count)).toBe(want));
test.each(examples.cost)("a cost is $want", ({ cost, want }) => expect(formatCost(cost)).toBe(want));
test.each(examples.footer)("the footer: $name", ({ summary, want, breakdown }) => {
  expect(formatFooter(summary)).toBe(want);
  expect(formatBreakdown(summary)).toEqual(breakdown);
});

test("a time from performance.now() is rounded", () => expect(formatDuration(999.6)).toBe("1.0 s"));
test("an unknown time is not 0", () => expect(formatDuration(null)).toBe("Unavailable"));
