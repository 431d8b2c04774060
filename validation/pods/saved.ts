import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { InputError, messageOf } from "../../platform/input-error.js";
import { manifestPath } from "../evidence/layout.js";
import { writeReportFiles } from "../report/files.js";
import type { CommandRecord, Report } from "../report/types.js";
import { judgeBench } from "./bench/judge.js";
import type { BenchEvidence } from "./bench/types.js";
import type { PodsEvidence } from "./evidence.js";
import { judgePods } from "./judge.js";

type Evidence = PodsEvidence | BenchEvidence;

const evidencePath = (dir: string) => join(dir, "diagnosis.json");

/** Saves a run of `pods` or `bench`, and its report in every form. */
export function saveDiagnosis(evidence: Evidence, report: Report, commands: CommandRecord[]): void {
  const dir = report.evidence;
  // The folder must not pass for a run of the gates that it may have held.
  rmSync(manifestPath(dir), { force: true });
  writeFileSync(evidencePath(dir), `${JSON.stringify(evidence)}\n`);
  writeFileSync(
    join(dir, "diagnosis-commands.jsonl"),
    commands.map((command) => `${JSON.stringify(command)}\n`).join(""),
  );
  writeReportFiles(dir, report, commands);
}

/** The report again, offline. Undefined when the folder's last run was not one of `pods` or `bench`. */
export function judgeDiagnosis(dir: string): Report | undefined {
  if (!existsSync(evidencePath(dir)) || existsSync(manifestPath(dir))) return undefined;
  try {
    const evidence = JSON.parse(readFileSync(evidencePath(dir), "utf8")) as Evidence;
    if (evidence.schema !== 1) throw new Error(`its schema is ${String(evidence.schema)}, and this release reads 1`);
    return "bench" in evidence ? judgeBench(evidence, resolve(dir)) : judgePods(evidence, resolve(dir));
  } catch (error) {
    throw InputError.at(evidencePath(dir), `this evidence cannot be read: ${messageOf(error)}`);
  }
}
