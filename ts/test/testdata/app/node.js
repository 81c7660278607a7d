import { readFileSync } from "node:fs";
import { parse } from "runtally";
import { createClient } from "runtally/client";
import { RunUsageFooter } from "runtally/footer";

const verdict = (text) => (parse(text).ok ? "valid" : "refused");
const schema = JSON.parse(readFileSync(new URL(import.meta.resolve("runtally/schema/run_usage_summary.v1.json"))));
const found = [verdict(readFileSync("summary.json", "utf8")), verdict("{}"), typeof createClient, typeof RunUsageFooter];
console.log([...found, schema.properties.type.const].join(", "));
