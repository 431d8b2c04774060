import { oneLine } from "../../validation/report/escape.js";

export function table(header: string[], rows: (string | number | null | undefined)[][]): string {
  const cells = [header, ...rows].map((row) => row.map((cell) => oneLine(String(cell ?? "-"))));
  const widths = header.map((_, column) => Math.max(...cells.map((row) => row[column]?.length ?? 0)));
  return cells
    .map((row) => `  ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join("  ")}`.trimEnd())
    .join("\n");
}

export function figure(value: number | undefined): string {
  return value === undefined ? "-" : value.toFixed(value < 10 ? 2 : 1);
}
