// Every number is a <data> element that holds its exact value, and unknown is a dash, never 0.

import { useContext } from "preact/hooks";
import type { ModelRow, Sums } from "../../src/client.js";
import { formatDuration, formatTokens, totalTokens } from "../../src/format.js";
import type { Cost } from "../../src/generated/types.js";
import { StatusContext } from "../live.js";

export function Dash({ why = "Unknown" }: { why?: string }) {
  return (
    <span class="dash" title={why}>
      -
    </span>
  );
}

export function plural(count: number, noun: string): string {
  return `${formatTokens(count)} ${count === 1 ? noun : `${noun}s`}`;
}

/** Turns a name from an enum, such as max_turns, into words. */
export function words(name: string): string {
  return name.replaceAll("_", " ");
}

export function Count({ of }: { of: number | null }) {
  return of === null ? <Dash /> : <data value={of}>{formatTokens(of)}</data>;
}

const magnitudes = [
  [1e12, "T"],
  [1e9, "B"],
  [1e6, "M"],
  [1e3, "k"],
] as const;

/** A count that may be large: 12.3M, with all its digits in the tooltip. */
export function Amount({ of }: { of: number | null }) {
  if (of === null || of < 100_000) return <Count of={of} />;
  const [size, unit] = magnitudes.find(([size]) => of >= size * 0.9995) ?? magnitudes[3];
  return (
    <data value={of} title={formatTokens(of)}>
      {(of / size).toFixed(of / size < 99.95 ? 1 : 0) + unit}
    </data>
  );
}

/** All the tokens of some calls, with "≥" if any call reported none. */
export function SumTokens({ of, inFull }: { of: Sums; inFull?: boolean }) {
  const total = tokensOf(of);
  const number = inFull ? <Count of={total} /> : <Amount of={total} />;
  if (total === null || of.unreported_calls === 0) return number;
  return <span title={tokenGaps(of)}>≥ {number}</span>;
}

/** Says what a partial count of tokens leaves out. */
export function tokenGaps(sums: Sums): string | undefined {
  return sums.unreported_calls > 0 ? `None reported by ${plural(sums.unreported_calls, "call")}` : undefined;
}

function tokensOf(sums: Sums): number | null {
  return totalTokens({
    input_tokens: sums.total_input_tokens,
    output_tokens: sums.total_output_tokens,
    reasoning_tokens: sums.total_reasoning_tokens,
    cache_read_tokens: sums.total_cache_read_tokens,
    cache_write_tokens: sums.total_cache_write_tokens,
  });
}

/** Dollars to six decimals, as the command prints them. The digits after the cents step back. */
export function Dollars({ usd, atLeast }: { usd: number | null; atLeast?: string }) {
  if (usd === null) return <Dash />;
  const [whole, decimals = ""] = Math.abs(usd).toFixed(6).split(".");
  const bold = Math.abs(usd) < 0.01 && usd !== 0 ? 6 : 2;
  return (
    <data value={usd} title={atLeast}>
      {atLeast && "≥ "}
      {`${usd < 0 ? "−" : ""}$${formatTokens(Number(whole))}.${decimals.slice(0, bold)}`}
      <span class="fine">{decimals.slice(bold)}</span>
    </data>
  );
}

/** Says what a partial cost leaves out. */
export function costGaps(sums: Sums): string | undefined {
  const gaps = [
    sums.uncosted_calls > 0 && `${plural(sums.uncosted_calls, "call")} without a cost`,
    sums.incomplete_calls > 0 && `${plural(sums.incomplete_calls, "call")} priced in part`,
  ];
  return gaps.filter(Boolean).join(", ") || undefined;
}

export function SumCost({ of }: { of: Sums }) {
  if (of.known_cost_usd === null) return <Dash why={costGaps(of) ?? "No calls"} />;
  return <Dollars usd={of.known_cost_usd} atLeast={costGaps(of)} />;
}

export function EventCost({ of }: { of: Pick<Cost, "nano_usd" | "complete"> | null }) {
  if (!of) return <Dash why="No price, or no tokens reported" />;
  return <Dollars usd={Math.round(of.nano_usd / 1000) / 1e6} atLeast={of.complete ? undefined : "Priced in part"} />;
}

export function Duration({ ms }: { ms: number | null }) {
  if (ms === null) return <Dash />;
  return (
    <data value={ms} title={`${formatTokens(ms)} ms`}>
      {formatDuration(ms)}
    </data>
  );
}

/** Returns the fewest samples from which a percentile or a rate is shown. */
export function useMinSamples(): number {
  return useContext(StatusContext).data?.min_samples ?? Number.POSITIVE_INFINITY;
}

type Latency = Pick<ModelRow, "latency_p50_ms" | "latency_p95_ms" | "sample_count">;

/** A percentile in whole milliseconds or, if `rounded`, in the unit that suits it. */
export function Percentile({ of, rank, rounded }: { of: Latency; rank: 50 | 95; rounded?: boolean }) {
  const least = useMinSamples();
  const ms = of[`latency_p${rank}_ms`];
  if (ms === null || of.sample_count < least) return <Dash why={`Fewer than ${least} samples`} />;
  if (rounded) return <Duration ms={ms} />;
  return (
    <data value={ms}>
      {formatTokens(ms)}
      <span class="unit"> ms</span>
    </data>
  );
}

/** Is rounded down, so that only a perfect record shows 100%. */
export function Rate({ part, whole }: { part: number; whole: number }) {
  const least = useMinSamples();
  if (whole < least) return <Dash why={`Fewer than ${least} samples`} />;
  return <data value={part / whole}>{(Math.floor((part * 1000) / whole) / 10).toFixed(1)}%</data>;
}

const day = { month: "short", day: "numeric" } as const;
const clock = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" } as const;
const timeStyles = {
  day,
  clock,
  weekday: { ...day, weekday: "short" },
  minute: { ...day, ...clock },
  second: { ...day, ...clock, year: "numeric", second: "2-digit" },
} as const;
const timeFormats: Partial<Record<keyof typeof timeStyles, Intl.DateTimeFormat>> = {};

/** Shows a time in the reader's zone. */
export function formatTime(time: string, style: keyof typeof timeStyles): string {
  timeFormats[style] ??= new Intl.DateTimeFormat("en-US", timeStyles[style]);
  return timeFormats[style].format(new Date(time));
}

export function Moment({ at, style = "minute" }: { at: string; style?: "minute" | "second" }) {
  return (
    <time dateTime={at} title={at}>
      {formatTime(at, style)}
    </time>
  );
}

/** A name that a sender chose. It keeps its own direction of writing, and is cut to fit. */
export function Name({ of, none = "(no agent)" }: { of: string | null; none?: string }) {
  if (of === null) return <span class="name muted">{none}</span>;
  return (
    <bdi class="name" title={of}>
      {of}
    </bdi>
  );
}

export function ModelName({ of }: { of: { provider: string; model: string } }) {
  return (
    <span class="stacked">
      <Name of={of.model} />
      <small>
        <Name of={of.provider} />
      </small>
    </span>
  );
}

const outcomeTones = { completed: "good", failed: "bad", cancelled: "", max_turns: "warn", unfinished: "open" };

export function Outcome({ of }: { of: keyof typeof outcomeTones | null }) {
  const outcome = of ?? "unfinished";
  return <span class={`outcome ${outcomeTones[outcome]}`}>{words(outcome)}</span>;
}
