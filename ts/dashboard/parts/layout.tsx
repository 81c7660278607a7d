import type { ComponentChildren } from "preact";
import { useContext, useId, useLayoutEffect, useState } from "preact/hooks";
import { ApiError } from "../../src/client.js";
import { formatTokens } from "../../src/format.js";
import { type Live, StatusContext } from "../live.js";
import { Link, type Route, type Span, spans } from "../route.js";
import { Banner } from "./notices.js";

interface PageProps<T> {
  title: string;
  lead?: ComponentChildren;
  controls?: ComponentChildren;
  live: Live<T>;
  children: (data: T) => ComponentChildren;
}

/** A heading, and under it an answer of the server's, or why there is none. */
export function Page<T>({ title, lead, controls, live, children }: PageProps<T>) {
  const status = useContext(StatusContext);
  const error = live.error ?? status.error;
  const ready = live.data !== undefined && status.data !== undefined;
  useLayoutEffect(() => {
    document.title = `${title} · runtally`;
  }, [title]);
  return (
    <>
      {error && (
        <Banner tone="red">
          <strong>{error instanceof ApiError ? "The server gave an error" : "The server cannot be reached"}.</strong>{" "}
          {error instanceof ApiError && `It says: ${error.message}. `}
          {ready && "These numbers may be out of date. "}The page keeps trying.
        </Banner>
      )}
      <div class="heading">
        <div>
          <h1>
            <bdi>{title}</bdi>
          </h1>
          <p>{lead}</p>
        </div>
        <div class="controls">{controls}</div>
      </div>
      <div class="content" aria-busy={live.pending || status.pending}>
        {ready ? children(live.data as T) : !error && <div class="placeholder" />}
      </div>
    </>
  );
}

export function SpanSelector({ route }: { route: Route }) {
  return (
    <nav class="segments" aria-label="Window">
      {Object.entries(spans).map(([since, name]) => (
        <Link
          key={since}
          to={{ ...route, since: since as Span }}
          current={route.since === since}
          title={`Last ${name}`}
        >
          {since}
        </Link>
      ))}
    </nav>
  );
}

interface PanelProps {
  title: string;
  note?: ComponentChildren;
  /** How many of the page's twelve columns it takes. */
  width?: 4 | 6 | 8;
  children: ComponentChildren;
}

export function Panel({ title, note, width, children }: PanelProps) {
  const id = useId();
  return (
    <section class="card panel" data-width={width} aria-labelledby={id}>
      <header>
        <h2 id={id}>{title}</h2>
        {note && <p>{note}</p>}
      </header>
      {children}
    </section>
  );
}

export function Figures({ children }: { children: ComponentChildren }) {
  return <dl class="card figures">{children}</dl>;
}

export function Figure(props: { label: string; note?: ComponentChildren; children: ComponentChildren }) {
  return (
    <div>
      <dt>{props.label}</dt>
      <dd class="value">{props.children}</dd>
      <dd class="note">{props.note}</dd>
    </div>
  );
}

/** A part of a bar, from `start` to `end` on a scale of 0 to 1. */
export interface Stretch {
  start?: number;
  end: number;
  tone: string;
}

/** Draws what the numbers beside it say, so it is hidden from screen readers. */
export function Bar({ stretches, track }: { stretches: Stretch[]; track?: boolean }) {
  return (
    <span class={track ? "bar track" : "bar"} aria-hidden="true">
      {stretches
        .filter(({ start = 0, end }) => end > start)
        .map(({ start = 0, end, tone }) => (
          <i key={tone} class={tone} style={{ left: `${start * 100}%`, width: `${(end - start) * 100}%` }} />
        ))}
    </span>
  );
}

export function Key({ tone, children }: { tone: string; children: ComponentChildren }) {
  return (
    <span class="key">
      <i class={tone} />
      {children}
    </span>
  );
}

/** Returns the greatest value, for scaling bars. */
export function greatest<T>(rows: T[], value: (row: T) => number | null): number {
  return rows.reduce((most, row) => Math.max(most, value(row) ?? 0), 0);
}

/** Returns the first rows of a long list, and a button that shows more. */
export function useFirst<T>(rows: T[], first: number): [shown: T[], more: ComponentChildren] {
  const [count, setCount] = useState(first);
  const hidden = rows.length - count;
  const step = 500;
  const more = hidden > 0 && (
    <button type="button" class="more" onClick={() => setCount(count + step)}>
      {hidden > step ? `Show ${step} more of ${formatTokens(rows.length)}` : `Show all ${formatTokens(rows.length)}`}
    </button>
  );
  return [rows.slice(0, count), more];
}
