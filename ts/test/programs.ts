import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { inject, onTestFinished } from "vitest";

export const repository = fileURLToPath(new URL("../..", import.meta.url));

export const newFolder = () => mkdtempSync(join(inject("scratch"), "t-"));

/** The environment, without the settings of whoever runs the tests. */
const cleanEnv = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("RUNTALLY_")));

export function runtally(...args: string[]): string {
  const options = { encoding: "utf8", env: cleanEnv, maxBuffer: 1 << 28, stdio: "pipe" } as const;
  return execFileSync(join(inject("scratch"), "runtally"), args, options);
}

export interface Server {
  url: string;
  /** Interrupts the server, and returns its exit status. */
  stop(): Promise<number | null>;
}

/** Starts a program, and waits for it to print its address. */
export async function start(program: string, args: string[], env = {}): Promise<Server> {
  const child = spawn(join(inject("scratch"), program), args, { env: { ...cleanEnv, ...env } });
  const exit = once(child, "exit");
  let errors = "";
  child.stderr.on("data", (text) => {
    errors += text;
  });
  const [first] = await Promise.race([once(child.stdout, "data"), exit]);
  const url = String(first).match(/http:\/\/[^/]+/)?.[0];
  if (!url) throw new Error(`${program} did not start: ${errors}`);
  return {
    url,
    async stop() {
      child.kill("SIGINT");
      return (await exit)[0];
    },
  };
}

/** Runs `runtally serve` on an empty store until the test ends. */
export async function serve(...args: string[]): Promise<Server> {
  const server = await start("runtally", ["serve", "--addr", "127.0.0.1:0", "--data-dir", newFolder(), ...args]);
  onTestFinished(async () => void (await server.stop()));
  return server;
}
