import type { AgentRow } from "../../src/client.js";
import { client, useLive, windowOf } from "../live.js";
import { Bar, greatest, Page, Panel, SpanSelector } from "../parts/layout.js";
import { EmptyWindow } from "../parts/notices.js";
import { Table } from "../parts/table.js";
import { Count, Name, Percentile, SumCost, SumTokens } from "../parts/values.js";
import { type Route, spans } from "../route.js";

export function AgentsPage({ route }: { route: Route }) {
  const live = useLive(route.since, (signal) => client.usage(windowOf(route.since, signal)));
  return (
    <Page title="Agents" lead={`Last ${spans[route.since]}`} controls={<SpanSelector route={route} />} live={live}>
      {({ rows }) => (rows.length === 0 ? <EmptyWindow route={route} /> : <AgentTable rows={rows} />)}
    </Page>
  );
}

function AgentTable({ rows }: { rows: AgentRow[] }) {
  const most = greatest(rows, (row) => row.known_cost_usd);
  return (
    <Panel title="Cost and run time" note="Costs are estimates. Percentiles are of whole runs.">
      <Table
        rows={rows}
        rowKey={(row) => row.agent ?? ""}
        first={50}
        columns={[
          { title: "Agent", cell: (row) => <Name of={row.agent} /> },
          {
            title: "Share of cost",
            head: <span class="unseen">Share of cost</span>,
            kind: "chart",
            cell: (row) => <Bar track stretches={[{ end: (row.known_cost_usd ?? 0) / most, tone: "accent" }]} />,
          },
          { title: "Total cost", cell: (row) => <SumCost of={row} /> },
          { title: "p50", cell: (row) => <Percentile of={row} rank={50} rounded /> },
          { title: "p95", cell: (row) => <Percentile of={row} rank={95} rounded /> },
          { title: "Runs", cell: (row) => <Count of={row.run_count} /> },
          { title: "Uncosted runs", cell: (row) => <Count of={row.uncosted_runs} /> },
          { title: "Calls", cell: (row) => <Count of={row.call_count} /> },
          { title: "Tokens", cell: (row) => <SumTokens of={row} /> },
        ]}
      />
    </Panel>
  );
}
