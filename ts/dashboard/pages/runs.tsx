import { useState } from "preact/hooks";
import type { RunRow } from "../../src/client.js";
import { client, useLive, windowOf } from "../live.js";
import { Icon } from "../parts/icon.js";
import { Page, Panel, SpanSelector } from "../parts/layout.js";
import { Blank, EmptyWindow } from "../parts/notices.js";
import { Table } from "../parts/table.js";
import { Count, Duration, Moment, Name, Outcome, SumCost, SumTokens } from "../parts/values.js";
import { Link, navigate, type Route, spans } from "../route.js";

const limits = [50, 200, 1000];

export function RunsPage({ route }: { route: Route }) {
  const { since, session, sort } = route;
  const [limit, setLimit] = useState(limits[0] as number);
  // A session is listed from all time. A list by cost is flat, since families would break its order.
  const live = useLive(`${since} ${session} ${sort} ${limit}`, (signal) =>
    client.runs({ ...(session ? { signal, session } : windowOf(since, signal)), sort, limit, nest: !sort }),
  );
  const nextLimit = limits.find((next) => next > limit);
  const controls = (
    <>
      <RunFinder route={route} />
      <nav class="segments" aria-label="Order">
        <Link to={{ ...route, sort: undefined }} current={!sort}>
          Newest
        </Link>
        <Link to={{ ...route, sort: "cost" }} current={!!sort}>
          Costliest
        </Link>
      </nav>
      {!session && <SpanSelector route={route} />}
    </>
  );
  const lead = session ? (
    <>
      Session <code>{session}</code> · <Link to={{ page: "runs", sort }}>Show all runs</Link>
    </>
  ) : (
    `Last ${spans[since]}`
  );
  return (
    <Page title="Runs" lead={lead} controls={controls} live={live}>
      {({ runs }) => {
        if (runs.length > 0) {
          return (
            <Panel title={sort ? "Costliest runs" : "Latest runs"} note="A run's cost leaves out its subagents'">
              <RunTable runs={runs} />
              {runs.length >= limit && nextLimit && (
                <button type="button" class="more" onClick={() => setLimit(nextLimit)}>
                  Show more
                </button>
              )}
              {runs.length >= limit && !nextLimit && !live.pending && (
                <p class="nothing">
                  The list ends here. For more, use <code>runtally runs</code>.
                </p>
              )}
            </Panel>
          );
        }
        if (!session) return <EmptyWindow route={route} />;
        return (
          <Blank title="No runs in this session">
            <p>It has sent none yet, or it was deleted.</p>
          </Blank>
        );
      }}
    </Page>
  );
}

function RunFinder({ route }: { route: Route }) {
  const open = (event: KeyboardEvent) => {
    const run = (event.target as HTMLInputElement).value.trim();
    if (event.key === "Enter" && run) navigate({ page: "runs", since: route.since, run });
  };
  return <input type="search" aria-label="Go to a run by its id" placeholder="Go to run id" onKeyDown={open} />;
}

function RunTable({ runs }: { runs: RunRow[] }) {
  return (
    <Table
      rows={runs}
      rowKey={(run) => run.run_id}
      first={2000}
      columns={[
        { title: "Run", cell: (run) => <RunName of={run} /> },
        { title: "Outcome", kind: "text", cell: (run) => <Outcome of={run.terminal_reason} /> },
        { title: "Started", kind: "text", cell: (run) => <Moment at={run.started_at} /> },
        { title: "Run time", cell: (run) => <Duration ms={run.duration_ms} /> },
        { title: "Calls", cell: (run) => <Count of={run.call_count} /> },
        { title: "Tokens", cell: (run) => <SumTokens of={run} inFull /> },
        { title: "Cost", cell: (run) => <SumCost of={run} /> },
      ]}
    />
  );
}

function RunName({ of: run }: { of: RunRow }) {
  return (
    <span class="nested" style={{ "--depth": Math.min(Math.max(run.depth - 1, 0), 6) }}>
      {run.depth > 0 && <Icon name="branch" />}
      <Link class="run-link" to={{ page: "runs", run: run.run_id }}>
        <Name of={run.agent} /> <code class="name">{run.run_id}</code>
      </Link>
    </span>
  );
}
