// Answers each line "NAME COUNT" with the CPU time, in nanoseconds, of that many validations.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { peers } from "./peers.mjs";

const [bundle, inputs, expected] = process.argv.slice(2);
const { decode } = await import(pathToFileURL(bundle));
const values = JSON.parse(readFileSync(inputs, "utf8")).map((text) => JSON.parse(text));
const validators = { ...peers, runtally: (value) => decode(value).ok };

for await (const line of createInterface(process.stdin)) {
  const [name, count] = line.split(" ");
  const validate = validators[name];
  const start = process.cpuUsage();
  for (let i = 0, n = Number(count); i < n; i++) {
    if (validate(values[i % values.length]) !== (expected === "valid")) throw new Error(`${name}: wrong verdict`);
  }
  const { user, system } = process.cpuUsage(start);
  console.log((user + system) * 1000);
}
