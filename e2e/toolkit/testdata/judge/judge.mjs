// Prints the generated TypeScript's verdict on each payload, with ajv's on the JSON Schema.
import { existsSync, readFileSync } from "node:fs";
import Ajv from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import { parse } from "../out/index.js";

const hooks = existsSync("out/hooks.js") ? (await import("../out/hooks.js")).options : {};
const options = { readNewer: process.argv.includes("-read-newer"), ...(process.argv.includes("-no-hooks") ? {} : hooks) };
const ajv = new Ajv({ strict: true, strictRequired: false, ownProperties: true });
addFormats(ajv);
const validate = ajv.compile(JSON.parse(readFileSync("schema/events.json", "utf8")));

const verdicts = readFileSync(0, "utf8").split("\n").filter(Boolean).map((line) => {
  const text = JSON.parse(line);
  let value;
  try {
    value = JSON.parse(text);
  } catch {
    return { ...parse(text, options), ajv: false };
  }
  return { ...parse(text, options), ajv: validate(value) };
});
console.log(verdicts.map((verdict) => JSON.stringify(verdict)).join("\n"));
