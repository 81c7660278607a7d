import type { ComponentChildren } from "preact";
import type { RunDetail, RunRow } from "../../src/client.js";
import type { Call, Category, PriceSnapshot } from "../../src/generated/types.js";
import { client, useLive } from "../live.js";
import { Icon } from "../parts/icon.js";
import { Bar, Figure, Figures, greatest, Page, Panel } from "../parts/layout.js";
import { Blank } from "../parts/notices.js";
import { Table } from "../parts/table.js";
import {
  Count,
  costGaps,
  Dash,
  Duration,
  EventCost,
  ModelName,
  Moment,
  Name,
  Outcome,
  plural,
  SumCost,
  SumTokens,
  tokenGaps,
  words,
} from "../parts/values.js";
import { Link } from "../route.js";
import { RunTimeline } from "./run-timeline.js";

export function RunPage({ id }: { id: string }) {
  const live = useLive(id, (signal) => client.run(id, { signal }));
  const run = live.data?.run;
  const back = (
    <Link class="button" to={{ page: "runs" }}>
      <Icon name="back" /> All runs
    </Link>
  );
  return (
    <Page title={run?.agent ?? "Run"} lead={<Lead id={id} run={run} />} controls={back} live={live}>
      {(detail) =>
        detail ? (
          <>
            <RunFigures detail={detail} />
            <RunTimeline detail={detail} />
            <TokensPanel run={detail.run} />
            <PricesPanel calls={detail.calls} />
          </>
        ) : (
          <Blank title="No such run">
            <p>It has not been stored yet, or it was deleted.</p>
          </Blank>
        )
      }
    </Page>
  );
}

function Lead({ id, run }: { id: string; run?: RunRow }) {
  return (
    <span class="facts">
      <Fact label="Run">{id}</Fact>
      {run && <Fact label="Trace">{run.trace_id}</Fact>}
      {run?.session_id && (
        <Fact label="Session">
          <Link to={{ page: "runs", session: run.session_id }}>{run.session_id}</Link>
        </Fact>
      )}
      {run?.parent_run_id && (
        <Fact label="Subagent of">
          <Link to={{ page: "runs", run: run.parent_run_id }}>{run.parent_run_id}</Link>
        </Fact>
      )}
    </span>
  );
}

function Fact({ label, children }: { label: string; children: ComponentChildren }) {
  return (
    <span>
      {label} <code>{children}</code>
    </span>
  );
}

function RunFigures({ detail: { run, tools, retries, subagents } }: { detail: RunDetail }) {
  const own = subagents.length > 0 && `Leaves out ${plural(subagents.length, "subagent")}`;
  const ending = run.terminal_reason ? run.exception_type : "Still going, or it died";
  return (
    <Figures>
      <Figure label="Estimated cost" note={costGaps(run) ?? own}>
        <SumCost of={run} />
      </Figure>
      <Figure label="Outcome" note={ending}>
        <Outcome of={run.terminal_reason} />
      </Figure>
      <Figure label="Run time" note={<Moment at={run.started_at} style="second" />}>
        <Duration ms={run.duration_ms} />
      </Figure>
      <Figure
        label="Model calls"
        note={`${plural(tools.length, "tool call")}, ${retries.length} model ${retries.length === 1 ? "retry" : "retries"}`}
      >
        <Count of={run.call_count} />
      </Figure>
      <Figure label="Tokens" note={tokenGaps(run)}>
        <SumTokens of={run} />
      </Figure>
    </Figures>
  );
}

/** The calls to one model that one price list priced, or that none did. */
interface Priced {
  key: string;
  call: Call;
  calls: number;
  lists: PriceSnapshot[];
  cost: { nano_usd: number; complete: boolean } | null;
  missing: Set<Category>;
}

function byPrice(calls: Call[]): Priced[] {
  const groups = new Map<string, Priced>();
  for (const call of calls) {
    const { cost } = call;
    const key = JSON.stringify([call.provider, call.model, cost?.pricing]);
    const nothing = cost && { nano_usd: 0, complete: true };
    const group = groups.get(key) ?? {
      key,
      call,
      calls: 0,
      lists: cost?.pricing ?? [],
      cost: nothing,
      missing: new Set(),
    };
    groups.set(key, group);
    group.calls++;
    if (!cost || !group.cost) continue;
    group.cost.nano_usd += cost.nano_usd;
    group.cost.complete &&= cost.complete;
    for (const category of cost.missing_categories) group.missing.add(category);
  }
  return [...groups.values()];
}

function PricesPanel({ calls }: { calls: Call[] }) {
  return (
    <Panel title="Prices behind the estimate" note="A stored estimate changes only when it is repriced">
      <Table
        rows={byPrice(calls)}
        rowKey={(group) => group.key}
        empty="This run called no model."
        columns={[
          { title: "Model", cell: (group) => <ModelName of={group.call} /> },
          { title: "Price list", kind: "wide", cell: (group) => <PriceLists of={group} /> },
          {
            title: "Not priced",
            kind: "text",
            cell: ({ missing, cost }) =>
              cost ? [...missing].map(words).join(", ") || <Dash why="Nothing" /> : "everything",
          },
          { title: "Calls", cell: (group) => <Count of={group.calls} /> },
          { title: "Cost", cell: (group) => <EventCost of={group.cost} /> },
        ]}
      />
    </Panel>
  );
}

function PriceLists({ of: { lists, cost } }: { of: Priced }) {
  if (lists.length === 0) return <span class="muted">{cost ? "Not named" : "No price, or no tokens reported"}</span>;
  return (
    <>
      {lists.map((list) => (
        <span key={JSON.stringify(list)} class="stacked">
          <Name of={`${list.source} ${list.version}`} />
          <small>{list.captured_at ? `as of ${list.captured_at.slice(0, 10)}` : "undated"}</small>
        </span>
      ))}
    </>
  );
}

function TokensPanel({ run }: { run: RunRow }) {
  const counts = Object.entries({
    Input: run.total_input_tokens,
    Output: run.total_output_tokens,
    Reasoning: run.total_reasoning_tokens,
    "Cache read": run.total_cache_read_tokens,
    "Cache write": run.total_cache_write_tokens,
  });
  const most = greatest(counts, ([, count]) => count);
  return (
    <Panel title="Tokens" note="As providers reported them">
      <ul class="ranking across">
        {counts.map(([label, count]) => (
          <li key={label}>
            <span>{label}</span>
            <Count of={count} />
            <Bar track stretches={[{ end: (count ?? 0) / most, tone: "accent" }]} />
          </li>
        ))}
      </ul>
    </Panel>
  );
}
