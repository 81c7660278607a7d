import { client, StatusContext, useLive } from "./live.js";
import { AgentsPage } from "./pages/agents.js";
import { OverviewPage } from "./pages/overview.js";
import { RunPage } from "./pages/run.js";
import { RunsPage } from "./pages/runs.js";
import { Icon } from "./parts/icon.js";
import { PriceBanner } from "./parts/notices.js";
import { Link, type Route, root, useRoute } from "./route.js";
import { useTheme } from "./theme.js";

const sections = [
  ["observability", "Overview"],
  ["agents", "Agents"],
  ["runs", "Runs"],
] as const;

export function App() {
  const route = useRoute();
  const status = useLive("status", (signal) => client.status({ signal }));
  const [theme, toggleTheme] = useTheme();
  return (
    <>
      <header class="masthead">
        <div class="column">
          <Link class="brand" to={{ page: "observability" }}>
            <img src={`${root.pathname}assets/icon.svg`} alt="" width="24" height="24" />
            <span>runtally</span>
          </Link>
          <nav aria-label="Sections">
            {sections.map(([page, name]) => (
              <Link key={page} to={{ page }} current={route.page === page && "page"}>
                {name}
              </Link>
            ))}
          </nav>
          {status.data?.sample && <span class="tag accent">Sample data</span>}
          <span class={status.error ? "pulse lost" : "pulse"} title="The page refreshes by itself">
            {status.error ? "Offline" : "Live"}
          </span>
          <button
            type="button"
            class="icon-button"
            aria-label={theme === "dark" ? "Use the light theme" : "Use the dark theme"}
            onClick={toggleTheme}
          >
            <Icon name={theme === "dark" ? "sun" : "moon"} />
          </button>
        </div>
      </header>
      <main class="column" tabIndex={-1}>
        {status.data && <PriceBanner prices={status.data.prices} />}
        <StatusContext.Provider value={status}>{pageAt(route)}</StatusContext.Provider>
      </main>
    </>
  );
}

function pageAt(route: Route) {
  switch (route.page) {
    case "observability":
      return <OverviewPage route={route} />;
    case "agents":
      return <AgentsPage route={route} />;
    case "runs":
      return route.run ? <RunPage key={route.run} id={route.run} /> : <RunsPage route={route} />;
  }
}
