import { useLayoutEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import type { Point, TimelineReport } from "../../src/client.js";
import { formatTokens } from "../../src/format.js";
import { costGaps, formatTime, plural, SumCost } from "./values.js";

const font = '11px "Inter Variable", system-ui, sans-serif';

/** Bars of cost per hour or day. The pointer and the arrow keys pick one to read. */
export function CostChart({ timeline }: { timeline: TimelineReport }) {
  const { points, step } = timeline;
  const host = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const [picked, setPicked] = useState<number | null>(null);
  const look = useRef({ timeline, picked });
  look.current = { timeline, picked };

  useLayoutEffect(() => {
    const element = host.current as HTMLElement;
    const chart = new uPlot(
      chartOptions(element, () => look.current, setPicked),
      chartData(timeline),
      element,
    );
    const redraw = () => chart.redraw(true, true);
    const resizes = new ResizeObserver(() => chart.setSize(sizeOf(element)));
    resizes.observe(element);
    addEventListener("themechange", redraw);
    void document.fonts.ready.then(redraw);
    plot.current = chart;
    return () => {
      resizes.disconnect();
      removeEventListener("themechange", redraw);
      chart.destroy();
    };
  }, []);
  useLayoutEffect(() => plot.current?.setData(chartData(timeline)), [timeline, picked]);

  const last = points.length - 1;
  const index = Math.min(picked ?? last, last);
  const move = (event: KeyboardEvent) => {
    const next = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: last }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    setPicked(Math.max(0, Math.min(next, last)));
  };
  const point = points[index];
  const when = point && formatTime(point.start, step === "day" ? "weekday" : "minute");
  const across = (index + 0.5) / points.length;
  return (
    <div
      class="chart-frame"
      role="slider"
      tabIndex={0}
      aria-label={`Cost per ${step}`}
      aria-valuemin={0}
      aria-valuemax={last}
      aria-valuenow={index}
      aria-valuetext={point && `${when}: ${spokenCost(point)}, ${plural(point.call_count, "call")}`}
      onKeyDown={move}
      onFocus={() => setPicked(index)}
      onBlur={() => setPicked(null)}
    >
      <div class="plot" ref={host} />
      {picked !== null && point && (
        <div
          class={across > 0.5 ? "tooltip before" : "tooltip"}
          style={{ "--across": across, "--bars": points.length }}
        >
          <span>{when}</span>
          <strong>
            <SumCost of={point} />
          </strong>
          <span>{plural(point.call_count, "call")}</span>
          <span>{costGaps(point)}</span>
        </div>
      )}
    </div>
  );
}

function spokenCost(point: Point): string {
  if (point.known_cost_usd === null) return "no known cost";
  return `${point.total_cost_usd === null ? "at least " : ""}$${point.known_cost_usd}`;
}

/** Periods are numbered, not timed, so a day of 23 or 25 hours has a bar like any other. */
function chartData({ points }: TimelineReport): uPlot.AlignedData {
  return [points.map((_, i) => i), points.map((point) => point.known_cost_usd)];
}

function sizeOf(element: HTMLElement) {
  return { width: element.clientWidth, height: element.clientHeight };
}

function chartOptions(
  element: HTMLElement,
  look: () => { timeline: TimelineReport; picked: number | null },
  pick: (index: number | null) => void,
): uPlot.Options {
  // A canvas knows nothing of style sheets, so each drawing asks for the theme's colours.
  const colour = (name: string) => () => getComputedStyle(element).getPropertyValue(name);
  const axis = { font, stroke: colour("--muted"), ticks: { show: false } };
  const fills = () => {
    const { timeline, picked } = look();
    const [plain, strong] = [colour("--accent")(), colour("--accent-text")()];
    return timeline.points.map((_, i) => (i === picked ? strong : plain));
  };
  return {
    ...sizeOf(element),
    padding: [10, 14, 0, 0],
    legend: { show: false },
    cursor: { x: false, y: false, points: { show: false }, drag: { x: false, y: false }, dataIdx: (_u, _s, i) => i },
    hooks: { setCursor: [({ cursor }) => cursor.event && pick(cursor.idx ?? null)] },
    scales: {
      x: { time: false, range: () => [-0.5, look().timeline.points.length - 0.5] },
      y: { range: (_u, _least, most) => uPlot.rangeNum(0, most || 1, 0.1, true) },
    },
    axes: [
      {
        ...axis,
        size: 28,
        space: 56,
        incrs: [1, 2, 3, 4, 6, 8, 12],
        grid: { show: false },
        values: (_u, splits) => {
          const { points, step } = look().timeline;
          return splits.map((i) => (points[i] ? formatTime(points[i].start, step === "day" ? "day" : "clock") : ""));
        },
      },
      {
        ...axis,
        size: 56,
        space: 36,
        grid: { stroke: colour("--line"), width: 1 },
        values: (_u, splits, _axis, _space, gap) => splits.map((usd) => axisDollars(usd, gap)),
      },
    ],
    series: [
      {},
      {
        width: 0,
        points: { show: false },
        fill: colour("--accent"),
        paths: uPlot.paths.bars?.({ size: [0.68, 64], radius: 0.08, disp: { fill: { unit: 3, values: fills } } }),
      },
    ],
  };
}

/** Labels a line of the grid with as many decimals as the gap between lines needs. */
function axisDollars(usd: number, gap: number): string {
  if (usd === 0) return "$0";
  if (gap >= 1e6) return `$${usd / 1e6}M`;
  if (gap >= 1000) return `$${usd / 1000}k`;
  const decimals = gap.toFixed(9).replace(/0+$/, "").split(".")[1]?.length ?? 0;
  return `$${decimals === 0 ? formatTokens(usd) : usd.toFixed(Math.max(2, decimals))}`;
}
