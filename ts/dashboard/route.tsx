import type { ComponentChildren } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { pathSegment } from "../src/client.js";

/** Where the handler is mounted: this script is in its assets folder. */
export const root = new URL("..", import.meta.url);

/** The windows on offer, and their names. */
export const spans = { "24h": "24 hours", "7d": "7 days", "30d": "30 days" };
export type Span = keyof typeof spans;
export const defaultSpan: Span = "7d";

/** All that the dashboard keeps in the address. */
export interface Route {
  page: "observability" | "agents" | "runs";
  since: Span;
  run?: string;
  session?: string;
  sort?: "cost";
}

function currentRoute(): Route {
  const [page, run] = location.pathname.slice(root.pathname.length).split("/");
  const query = new URLSearchParams(location.search);
  const since = query.get("since") ?? "";
  return {
    page: page === "agents" || page === "runs" ? page : "observability",
    since: Object.hasOwn(spans, since) ? (since as Span) : defaultSpan,
    // An id is ASCII, so `unescape` reads it, and never throws.
    run: run ? unescape(run).replace(/^~/, "") : undefined,
    session: query.get("session") || undefined,
    sort: query.get("sort") === "cost" ? "cost" : undefined,
  };
}

function addressOf({ page, run, ...params }: Route): string {
  const query = new URLSearchParams(Object.entries(params).filter(([, value]) => value));
  return `${root.pathname}${page}${run ? `/${pathSegment(run)}` : ""}?${query}`;
}

/** Returns the route, and renders again when it changes. */
export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useLayoutEffect(() => {
    const follow = () => setRoute(currentRoute());
    addEventListener("popstate", follow);
    return () => removeEventListener("popstate", follow);
  }, []);
  return route;
}

export function navigate(to: Route): void {
  const before = location.pathname;
  history.pushState(null, "", addressOf(to));
  dispatchEvent(new PopStateEvent("popstate"));
  if (location.pathname !== before) {
    scrollTo(0, 0);
    document.querySelector("main")?.focus({ preventScroll: true });
  }
}

interface LinkProps {
  /** The window carries over unless this names one. */
  to: Omit<Route, "since"> & { since?: Span };
  current?: "page" | boolean;
  class?: string;
  title?: string;
  children: ComponentChildren;
}

export function Link({ to, current, ...rest }: LinkProps) {
  const route = { ...to, since: to.since ?? currentRoute().since };
  const follow = (event: MouseEvent) => {
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(route);
  };
  return <a href={addressOf(route)} aria-current={current || undefined} onClick={follow} {...rest} />;
}
