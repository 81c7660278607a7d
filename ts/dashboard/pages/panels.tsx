import type { AgentRow, CacheRow, ModelRow, ToolRow } from "../../src/client.js";
import { Bar, greatest, Key, Panel, type Stretch, useFirst } from "../parts/layout.js";
import { Table } from "../parts/table.js";
import {
  Amount,
  Count,
  Dash,
  Dollars,
  ModelName,
  Moment,
  Name,
  Percentile,
  Rate,
  SumCost,
  useMinSamples,
  words,
} from "../parts/values.js";

/** No name holds a line break. */
const modelKey = (row: { provider: string; model: string }) => `${row.provider}\n${row.model}`;

export function CostByAgentPanel({ agents }: { agents: AgentRow[] }) {
  const [shown, more] = useFirst(agents, 6);
  const most = greatest(agents, (row) => row.known_cost_usd);
  return (
    <Panel title="Cost by agent" width={4}>
      {agents.length === 0 && <p class="nothing">No run in this window.</p>}
      <ol class="ranking">
        {shown.map((row) => (
          <li key={row.agent ?? ""}>
            <Name of={row.agent} />
            <SumCost of={row} />
            <Bar track stretches={[{ end: (row.known_cost_usd ?? 0) / most, tone: "accent" }]} />
          </li>
        ))}
      </ol>
      {more}
    </Panel>
  );
}

export function LatencyPanel({ models }: { models: ModelRow[] }) {
  const least = useMinSamples();
  const slowest = greatest(models, (row) => (row.sample_count < least ? null : row.latency_p95_ms));
  const spread = (row: ModelRow): Stretch[] => [
    { end: (row.latency_p95_ms ?? 0) / slowest, tone: "accent-soft" },
    { end: (row.latency_p50_ms ?? 0) / slowest, tone: "accent" },
  ];
  return (
    <Panel title="Latency by model" note="Completed calls" width={6}>
      <Table
        rows={models}
        rowKey={modelKey}
        first={6}
        empty="No model was called in this window."
        columns={[
          { title: "Model", cell: (row) => <ModelName of={row} /> },
          {
            title: "Spread",
            head: <span class="unseen">Spread</span>,
            kind: "chart",
            cell: (row) => row.sample_count >= least && <Bar stretches={spread(row)} />,
          },
          { title: "p50", head: <Key tone="accent">p50</Key>, cell: (row) => <Percentile of={row} rank={50} /> },
          { title: "p95", head: <Key tone="accent-soft">p95</Key>, cell: (row) => <Percentile of={row} rank={95} /> },
          { title: "Calls", cell: (row) => <Count of={row.call_count} /> },
          { title: "Cost", cell: (row) => <SumCost of={row} /> },
        ]}
      />
    </Panel>
  );
}

export function ToolsPanel({ tools }: { tools: ToolRow[] }) {
  return (
    <Panel title="Tool reliability" width={6}>
      <Table
        rows={tools}
        rowKey={(row) => row.tool_name}
        first={6}
        empty="No tool was called in this window."
        columns={[
          { title: "Tool", cell: (row) => <Name of={row.tool_name} /> },
          { title: "Calls", cell: (row) => <Count of={row.call_count} /> },
          { title: "Errors", cell: (row) => <Count of={row.error_count} /> },
          { title: "Retried OK", cell: (row) => <Count of={row.retry_then_success_count} /> },
          { title: "Success", cell: (row) => <Rate part={row.success_count} whole={row.call_count} /> },
          { title: "Last error", kind: "wide", cell: (row) => <LastError of={row} /> },
        ]}
      />
    </Panel>
  );
}

function LastError({ of }: { of: ToolRow }) {
  if (of.last_error_at === null) return <Dash why="No errors" />;
  return (
    <span class="stacked">
      <span class="error-type">
        <Name of={of.last_error_type} none="(no type)" />
      </span>
      <small>
        <Moment at={of.last_error_at} />
      </small>
    </span>
  );
}

const cacheResults = [
  ["hits", "Hits", "good"],
  ["misses", "Misses", "warn"],
  ["bypasses", "Bypasses", "neutral"],
  ["unknowns", "Unknown", "faint"],
] as const;

export function CachePanel({ rows }: { rows: CacheRow[] }) {
  return (
    <Panel title="Prompt cache" note="Savings are against the uncached price">
      <Table
        rows={rows}
        rowKey={modelKey}
        empty="No call in this window reported on its cache."
        columns={[
          { title: "Model", cell: (row) => <ModelName of={row} /> },
          {
            title: "Results",
            head: <span class="unseen">Results</span>,
            kind: "chart",
            cell: (row) => <Bar track stretches={shares(row)} />,
          },
          { title: "Hit rate", cell: (row) => <Rate part={row.hits} whole={row.hits + row.misses} /> },
          ...cacheResults.map(([key, title, tone]) => ({
            title,
            head: <Key tone={tone}>{title}</Key>,
            cell: (row: CacheRow) => (observed(row) > 0 ? <Count of={row[key]} /> : <Dash why="Not observed" />),
          })),
          { title: "Tokens read", cell: (row) => <Amount of={row.read_tokens} /> },
          { title: "Written", cell: (row) => <Amount of={row.write_tokens} /> },
          { title: "Savings", cell: (row) => <Dollars usd={row.savings_usd} /> },
          { title: "Invalidated by", kind: "wide", cell: (row) => <Reasons of={row} /> },
        ]}
      />
    </Panel>
  );
}

function observed(row: CacheRow): number {
  return row.hits + row.misses + row.bypasses + row.unknowns;
}

function shares(row: CacheRow): Stretch[] {
  let end = 0;
  return cacheResults.map(([key, , tone]) => {
    const start = end;
    end += row[key] / observed(row);
    return { start, end, tone };
  });
}

function Reasons({ of }: { of: CacheRow }) {
  const reasons = Object.entries(of.invalidation_reasons).sort(([, a], [, b]) => b - a);
  if (reasons.length === 0) return <Dash why="No known reason" />;
  return (
    <span class="tags">
      {reasons.map(([reason, count]) => (
        <span key={reason} class="tag">
          {words(reason)} <Count of={count} />
        </span>
      ))}
    </span>
  );
}
