import { decode } from "runtally";
import type { Client } from "runtally/client";
import "runtally/footer";
import payload from "./summary.json";

const good = decode(payload);
if (good.ok && good.event.type === "run_usage_summary") {
  document.querySelector("run-usage-footer")!.summary = good.event;
  // @ts-expect-error: a summary holds no tool names
  good.event.tool_name;
}

const bad = decode({ ...payload, prompt: "private" });
document.querySelector("output")!.value = bad.ok ? "accepted" : `${bad.error.code} at ${bad.error.path}`;

export async function restore(client: Client) {
  const { rows } = await client.usage({ by: "model" });
  // @ts-expect-error: these rows are by model
  rows[0].agent;
  document.querySelector("run-usage-footer")!.summary = await client.summary("r1");
}
