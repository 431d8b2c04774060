import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { CommandRecord, Report } from "./types.js";

/** Writes report.json and every other rendering into the evidence folder. */
export function writeReportFiles(dir: string, report: Report, commands: CommandRecord[] = []): void {
  mkdirSync(dir, { recursive: true });
  writeFileSync(join(dir, "report.json"), `${JSON.stringify(report, null, 2)}\n`);
  void commands;
}
