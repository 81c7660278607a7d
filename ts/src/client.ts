import type {
  By,
  CacheReport,
  Failure,
  IngestResult,
  Overview,
  PriceStatus,
  RunDetail,
  RunList,
  RunSort,
  SessionRuns,
  Status,
  TimelineReport,
  UsageBy,
} from "./api/types.js";
import type { AnyEvent, RunUsageSummary } from "./generated/index.js";

export type * from "./api/types.js";

/** How to reach the server. */
export interface ClientOptions {
  /** Where the server is, or is mounted: "http://127.0.0.1:8765", "/usage". The default is the page's origin. */
  baseUrl?: string | URL;
  /** The server's token, if it has one. */
  token?: string;
  /** Replaces the global `fetch`. */
  fetch?: typeof fetch;
}

/** What every request takes. */
export interface RequestOptions {
  signal?: AbortSignal;
}

/** The window [since, until). Each end is "24h", "7d", a date, an RFC 3339 time or a Date. */
export interface WindowQuery extends RequestOptions {
  /** The default is "7d". */
  since?: string | Date;
  /** The default is now. */
  until?: string | Date;
  /** The IANA zone of dates and days. The default is the server's. */
  tz?: string;
}

/** Selects runs. Without `since` and `until`, it selects from all time. */
export interface RunsQuery extends WindowQuery {
  session?: string;
  /** The default is "newest". */
  sort?: RunSort;
  /** From 1 to 1,000. The default is 100. */
  limit?: number;
  /** Lists each run within its family, parents first, so there may be more rows than `limit`. */
  nest?: boolean;
}

/** The JSON API of `runtally serve`. Every method rejects with an {@link ApiError} if the server refuses. */
export interface Client {
  /** Usage in a window, grouped by agent unless `by` says otherwise. */
  usage<B extends By = "agent">(query?: WindowQuery & { by?: B }): Promise<UsageBy[B]>;
  /** Usage by the hour for up to three days, else by the day. */
  timeline(query?: WindowQuery): Promise<TimelineReport>;
  /** The prompt cache's behaviour, per model. */
  cache(query?: WindowQuery): Promise<CacheReport>;
  /** Usage by agent, model, tool and time, and the cache, all for the same window. */
  overview(query?: WindowQuery): Promise<Overview>;
  /** A list of runs, unfinished ones too. */
  runs(query?: RunsQuery): Promise<RunList>;
  /** All that is known of a run, or null if it is unknown. */
  run(runId: string, options?: RequestOptions): Promise<RunDetail | null>;
  /** A run's summary, or null if the run is unknown or has not finished. */
  summary(runId: string, options?: RequestOptions): Promise<RunUsageSummary | null>;
  /** The summaries of a session's runs, oldest first. */
  sessionRuns(sessionId: string, options?: RequestOptions): Promise<SessionRuns>;
  /** The price lists in effect, and how old they are. */
  prices(options?: RequestOptions): Promise<PriceStatus>;
  /** What the server holds and accepts. */
  status(options?: RequestOptions): Promise<Status>;
  /** Stores events, and resolves once they are committed. Check `refused`: `line` counts the events from 1. */
  send(events: Iterable<AnyEvent>, options?: RequestOptions): Promise<IngestResult>;
}

/** An answer that is not a result. */
export class ApiError extends Error {
  override readonly name = "ApiError";
  /** The HTTP status. */
  readonly status: number;
  /** The server's own account, or undefined if something else answered, such as a proxy. */
  readonly error: Failure["error"] | undefined;
  /** What `send` had stored before it failed. */
  readonly committed: Failure["committed"];

  constructor(status: number, { error, committed }: Partial<Failure> = {}) {
    super(error?.message ?? `the answer (HTTP ${status}) is not from a runtally server`);
    this.status = status;
    this.error = error;
    this.committed = committed;
  }
}

/** Returns a client for the JSON API of `runtally serve`. */
export function createClient(options: ClientOptions = {}): Client {
  const base = `${String(options.baseUrl ?? "").replace(/\/+$/, "")}/api/`;
  const authorization = options.token ? { Authorization: `Bearer ${options.token}` } : undefined;

  async function request<T>(path: string, init: RequestInit): Promise<T> {
    const response = await (options.fetch ?? fetch)(base + path, {
      ...init,
      headers: { ...authorization, ...init.headers },
    });
    const isJson = response.headers.get("Content-Type")?.startsWith("application/json");
    const body = isJson ? await response.json() : await response.body?.cancel();
    // A 422 is a result too: it lists the events that were refused.
    if (isJson && (response.ok || (response.status === 422 && body?.refusals))) return body as T;
    throw new ApiError(response.status, body ?? undefined);
  }

  function get<T>(path: string, { signal, ...params }: RequestOptions = {}): Promise<T> {
    const query = new URLSearchParams();
    for (const [name, value] of Object.entries(params)) {
      if (value != null) query.set(name, value instanceof Date ? value.toISOString() : String(value));
    }
    return request(query.toString() ? `${path}?${query}` : path, { signal });
  }

  return {
    usage: (query) => get("usage", query),
    timeline: (query) => get("timeline", query),
    cache: (query) => get("cache", query),
    overview: (query) => get("overview", query),
    runs: (query) => get("runs", query),
    run: (id, options) => orNull(get(`runs/${pathSegment(id)}`, options)),
    summary: (id, options) => orNull(get(`runs/${pathSegment(id)}/summary`, options)),
    sessionRuns: (id, options) => get(`sessions/${pathSegment(id)}/runs`, options),
    prices: (options) => get("prices", options),
    status: (options) => get("status", options),
    send: (events, options) =>
      request("events", {
        method: "POST",
        headers: { "Content-Type": "application/x-ndjson" },
        body: Array.from(events, (event) => `${JSON.stringify(event)}\n`).join(""),
        signal: options?.signal,
      }),
  };
}

/** Writes an id for use in a path. URLs resolve the ids "." and ".." away, so those get a "~" in front. */
export function pathSegment(id: string): string {
  return /^\.{0,2}$/.test(id) ? `~${id}` : encodeURIComponent(id);
}

async function orNull<T>(answer: Promise<T>): Promise<T | null> {
  try {
    return await answer;
  } catch (error) {
    if (error instanceof ApiError && error.error?.code === "unknown_run") return null;
    throw error;
  }
}
