import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useFirst } from "./layout.js";

export interface Column<T> {
  title: string;
  cell: (row: T) => ComponentChildren;
  /** The default is a number. A chart takes the spare width; a wide cell has its own line in a block. */
  kind?: "text" | "wide" | "chart";
  /** Replaces the title in the table's head. */
  head?: ComponentChildren;
}

interface TableProps<T> {
  /** The first column names the row. */
  columns: Column<T>[];
  rows: T[];
  rowKey: (row: T) => string;
  /** How many rows to show until the reader asks for more. */
  first?: number;
  empty?: string;
}

/** Where its columns do not fit, each row becomes a block, in which every cell shows its title. */
export function Table<T>({ columns, rows, rowKey, first = 8, empty }: TableProps<T>) {
  const [shown, more] = useFirst(rows, first);
  const frame = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const arrange = () => frame.current && chooseLayout(frame.current);
    arrange();
    addEventListener("resize", arrange);
    document.fonts.addEventListener("loadingdone", arrange);
    return () => {
      removeEventListener("resize", arrange);
      document.fonts.removeEventListener("loadingdone", arrange);
    };
  }, [rows, shown.length]);
  if (rows.length === 0) return <p class="nothing">{empty}</p>;
  return (
    <>
      <div class="table" ref={frame}>
        <table>
          <thead>
            <tr>
              {columns.map(({ title, head, kind = "number" }, i) => (
                <th key={title} scope="col" class={i > 0 ? kind : undefined}>
                  {head ?? title}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {shown.map((row) => (
              <tr key={rowKey(row)}>
                {columns.map(({ title, cell, kind = "number" }, i) =>
                  i === 0 ? (
                    <th key={title} scope="row">
                      {cell(row)}
                    </th>
                  ) : (
                    <td key={title} class={kind} data-title={title}>
                      {cell(row)}
                    </td>
                  ),
                )}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {more}
    </>
  );
}

/** Below this width in pixels, names would be cut to a few letters. */
const narrowest = 540;

/** Measures, since what fits depends on the names and numbers as well as on the screen. */
function chooseLayout(frame: HTMLElement): void {
  if (frame.clientWidth < narrowest) {
    frame.toggleAttribute("data-blocks", true);
    return;
  }
  const { scrollY } = window; // trying the shorter layout can scroll the page
  frame.removeAttribute("data-blocks");
  if (frame.toggleAttribute("data-blocks", frame.scrollWidth > frame.clientWidth)) scrollTo(0, scrollY);
}
