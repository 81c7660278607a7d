import { useLayoutEffect, useState } from "preact/hooks";

export type Theme = "light" | "dark";

const storageKey = "runtally.theme";
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = (): Theme => (prefersDark.matches ? "dark" : "light");

/** Reads a choice of the reader's or, given a value, saves it first. A browser may forbid both. */
export function remembered(key: string, value?: string): string | null {
  try {
    if (value !== undefined) localStorage.setItem(key, value);
    return localStorage.getItem(key);
  } catch {
    return value ?? null;
  }
}

/** Follows the system's theme until the reader picks the other one. */
export function useTheme(): [theme: Theme, toggle: () => void] {
  const [system, setSystem] = useState(systemTheme);
  const [picked, setPicked] = useState(() => remembered(storageKey));
  const theme = picked === "light" || picked === "dark" ? picked : system;
  useLayoutEffect(() => {
    prefersDark.onchange = () => setSystem(systemTheme());
    document.documentElement.dataset.theme = theme;
    dispatchEvent(new Event("themechange"));
  }, [theme]);
  const other = theme === "dark" ? "light" : "dark";
  return [theme, () => setPicked(remembered(storageKey, other === system ? "" : other))];
}
