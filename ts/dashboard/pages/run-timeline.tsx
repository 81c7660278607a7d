import type { ComponentChildren } from "preact";
import type { RunDetail, RunRow } from "../../src/client.js";
import { formatDuration, totalTokens } from "../../src/format.js";
import type { Call, ModelRetry, ToolCall } from "../../src/generated/types.js";
import { Bar, greatest, Key, Panel, type Stretch } from "../parts/layout.js";
import { Table } from "../parts/table.js";
import { Count, Duration, EventCost, Name, SumCost, SumTokens, words } from "../parts/values.js";
import { Link } from "../route.js";

/** One thing that happened in a run. */
interface Step {
  key: string;
  tone: string;
  name: ComponentChildren;
  notes: (string | null | false | undefined)[];
  failed?: boolean;
  startedAt: number;
  ms: number | null;
  /** How much of `ms` passed before the first output. */
  waitedMs?: number | null;
  tokens?: ComponentChildren;
  cost?: ComponentChildren;
}

export function RunTimeline({ detail: { run, calls, tools, retries, subagents } }: { detail: RunDetail }) {
  const steps = [
    ...calls.map(callStep),
    ...retries.map(retryStep),
    ...tools.map(toolStep),
    ...subagents.map(subagentStep),
  ].sort((a, b) => a.startedAt - b.startedAt);
  // Clocks differ between machines, so a step may lie outside its run.
  const origin = Math.min(Date.parse(run.started_at), steps[0]?.startedAt ?? Number.POSITIVE_INFINITY);
  const length = Math.max(
    1,
    run.duration_ms ?? 0,
    greatest(steps, (step) => step.startedAt - origin + (step.ms ?? 0)),
  );
  const stretches = (step: Step): Stretch[] => {
    const start = (step.startedAt - origin) / length;
    const ms = Math.max(step.ms ?? 0, 0.001); // an instant still gets a mark
    return [
      { start, end: start + ms / length, tone: step.failed ? "bad" : step.tone },
      { start, end: start + Math.min(step.waitedMs ?? 0, ms) / length, tone: "accent-soft" },
    ];
  };
  const legend = (
    <span class="legend">
      <Key tone="accent">Model call</Key>
      <Key tone="accent-soft">Before first output</Key>
      <Key tone="good">Tool</Key>
      <Key tone="warn">Retry</Key>
      <Key tone="neutral">Subagent</Key>
      <Key tone="bad">Failed</Key>
    </span>
  );
  const ruler = (
    <span class="ruler">
      <span>0</span>
      <span>{formatDuration(length / 2)}</span>
      <span>{formatDuration(length)}</span>
    </span>
  );
  return (
    <Panel title="Timeline" note={legend}>
      <div class="waterfall">
        <Table
          rows={steps}
          rowKey={(step) => step.key}
          first={60}
          empty="This run called no model and no tool."
          columns={[
            { title: "Step", cell: (step) => <StepName of={step} /> },
            { title: "When", head: ruler, kind: "chart", cell: (step) => <Bar stretches={stretches(step)} /> },
            { title: "Start", cell: (step) => <Duration ms={step.startedAt - origin} /> },
            { title: "Took", cell: (step) => <Duration ms={step.ms} /> },
            { title: "Tokens", cell: (step) => step.tokens },
            { title: "Cost", cell: (step) => step.cost },
          ]}
        />
      </div>
    </Panel>
  );
}

function StepName({ of: step }: { of: Step }) {
  const note = step.notes.filter(Boolean).join(" · ");
  return (
    <Key tone={step.failed ? "bad" : step.tone}>
      {step.name}
      <small class={step.failed ? "name error-type" : "name"} title={note}>
        {note}
      </small>
    </Key>
  );
}

function callStep(call: Call): Step {
  return {
    key: `call ${call.attempt_id}`,
    tone: "accent",
    name: <Name of={call.model} />,
    notes: [
      call.exception_type ?? (call.terminal_reason !== "completed" && call.terminal_reason),
      call.cache && call.cache.result !== "unknown" && `cache ${call.cache.result}`,
      call.cache?.invalidation_reason && words(call.cache.invalidation_reason),
      call.service_tier !== "standard" && call.service_tier,
      call.tokens_partial && "tokens counted in part",
    ],
    failed: call.terminal_reason === "failed",
    startedAt: Date.parse(call.started_at),
    ms: call.duration_ms,
    waitedMs: call.time_to_first_output_ms,
    tokens: <Count of={totalTokens(call)} />,
    cost: <EventCost of={call.cost} />,
  };
}

function retryStep(retry: ModelRetry): Step {
  return {
    key: `retry ${retry.attempt_id} ${retry.failed_ordinal}`,
    tone: "warn",
    name: <span>Retry</span>,
    notes: [words(retry.reason), retry.exception_type, `before request ${retry.next_ordinal}`],
    startedAt: Date.parse(retry.occurred_at),
    ms: retry.delay_ms,
  };
}

function toolStep(tool: ToolCall): Step {
  const failed = tool.status === "error";
  return {
    key: `tool ${tool.invocation_id}`,
    tone: "good",
    name: <Name of={tool.tool_name} />,
    notes: [failed && (tool.exception_type ?? "failed"), tool.retry_count ? `${tool.retry_count + 1} tries` : null],
    failed,
    startedAt: Date.parse(tool.started_at),
    ms: tool.duration_ms,
  };
}

function subagentStep(run: RunRow): Step {
  return {
    key: `run ${run.run_id}`,
    tone: "neutral",
    name: (
      <Link to={{ page: "runs", run: run.run_id }}>
        <Name of={run.agent ?? run.run_id} />
      </Link>
    ),
    notes: ["subagent", run.terminal_reason !== "completed" && words(run.terminal_reason ?? "unfinished")],
    failed: run.terminal_reason === "failed",
    startedAt: Date.parse(run.started_at),
    ms: run.duration_ms,
    tokens: <SumTokens of={run} inFull />,
    cost: <SumCost of={run} />,
  };
}
