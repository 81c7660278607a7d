import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import type { TestProject } from "vitest/node";

declare module "vitest" {
  interface ProvidedContext {
    /** A folder for the whole run. It holds the programs runtally and chat. */
    scratch: string;
    /** The browser's path, or "" if there is none. */
    chromium: string;
  }
}

export default function setup(project: TestProject) {
  const chromium = process.env.CHROMIUM || findProgram("chromium", "chromium-browser", "google-chrome");
  if (!chromium) {
    if (process.env.CI === "true") throw new Error("chromium is missing, and CI runs every test");
    console.warn("skipped: the browser tests, because chromium is missing; install it, or set CHROMIUM to its path");
  }
  const scratch = mkdtempSync(join(tmpdir(), "runtally-test-"));
  execFileSync("go", ["build", "-o", scratch, "./cmd/runtally", "./examples/chat"], { cwd: "..", stdio: "inherit" });
  project.provide("scratch", scratch);
  project.provide("chromium", chromium);
  return () => rmSync(scratch, { recursive: true, force: true });
}

function findProgram(...names: string[]): string {
  const folders = process.env.PATH?.split(delimiter) ?? [];
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync) ?? "";
}
