import { createContext } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { createClient, type Status, type WindowQuery } from "../src/client.js";
import { root, type Span } from "./route.js";

// fetch refuses an address with a password in it, so the origin is left out.
export const client = createClient({ baseUrl: root.pathname });

export const StatusContext = createContext<Live<Status>>({ pending: true });

const refreshMs = 10_000;

/** Asks for a window in the browser's zone, so that days begin at the reader's midnight. */
export function windowOf(since: Span, signal: AbortSignal): WindowQuery {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  return { since, signal, tz: zone === "Etc/Unknown" ? "UTC" : zone };
}

/** The latest answer to a question that is asked again and again. */
export interface Live<T> {
  data?: T;
  /** Why the last try failed. `data` is then from an earlier one. */
  error?: Error;
  /** Is true until there is an answer for the current key. `data` is then for the one before. */
  pending: boolean;
}

/** Calls `load` now, whenever `key` changes, and every few seconds while the page is in view. */
export function useLive<T>(key: string, load: (signal: AbortSignal) => Promise<T>): Live<T> {
  const [state, setState] = useState<{ key?: string; data?: T; error?: Error }>({});
  useLayoutEffect(() => {
    const stop = new AbortController();
    const { signal } = stop;
    let timer: ReturnType<typeof setTimeout> | undefined;
    let busy = false;
    async function refresh() {
      clearTimeout(timer);
      if (busy) return;
      busy = true;
      const next = await load(signal).then(
        (data) => () => ({ key, data }),
        // Numbers from another window must not stay on show under this one's name.
        (error: Error) => (old: typeof state) => ({ key, error, data: old.key === key ? old.data : undefined }),
      );
      busy = false;
      if (signal.aborted) return;
      setState(next);
      timer = setTimeout(refreshIfSeen, refreshMs);
    }
    const refreshIfSeen = () => document.hidden || refresh();
    document.addEventListener("visibilitychange", refreshIfSeen, { signal });
    void refresh();
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [key]);
  return { data: state.data, error: state.error, pending: state.key !== key };
}
