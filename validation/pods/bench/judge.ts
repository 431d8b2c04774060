import { distinct } from "../../../benchmarks/text.js";
import { floorFor } from "../../../platform/floors.js";
import { checkOf, verdictOf } from "../../report/status.js";
import { REPORT_SCHEMA, type Finding, type Report } from "../../report/types.js";
import { judgeDistance } from "./distance.js";
import { judgeTransport } from "./transport.js";
import type { BenchEvidence, BenchRow } from "./types.js";

/** The gates' report, with the benchmark's table. */
export interface BenchReport extends Report {
  rows: BenchRow[];
}

function judgeMeasured(evidence: BenchEvidence) {
  if (!evidence.measured) return undefined;
  if (evidence.bench === "distance") return judgeDistance(evidence.measured);
  return judgeTransport(evidence.measured, floorFor(evidence.pool?.machineType ?? "", "nixlGBps", evidence.floors));
}

function probeFindings({ problem, skipped, measured }: BenchEvidence): Finding[] {
  if (problem)
    return [
      { status: "inconclusive", message: problem, fix: "Between running model servers, use `llmd-gke pods -t kv`." },
    ];
  const lost = skipped.map(({ node, reason, detail }): Finding => ({
    ...{ status: "inconclusive", node },
    message: `no probe ran to its end (${[reason, detail].filter(Boolean).join(": ")})`,
  }));
  return lost.length === 0 && measured ? [{ status: "pass", message: "the probes ran" }] : lost;
}

/** Pure. `folder` is where the evidence is kept. */
export function judgeBench(evidence: BenchEvidence, folder: string): BenchReport {
  const judged = judgeMeasured(evidence);
  const checks = [
    checkOf("bench-probes", "Probes ran on free nodes", probeFindings(evidence)),
    ...(judged?.checks ?? []),
  ];
  const rows = judged?.rows ?? [];
  const measured = distinct(rows.flatMap(({ nodes }) => nodes));
  const total = distinct([...measured, ...evidence.skipped.flatMap(({ node }) => node ?? [])]).length;
  return {
    schema: REPORT_SCHEMA,
    verdict: verdictOf(checks),
    simulated: evidence.simulated,
    target: evidence.target,
    startedAt: evidence.startedAt,
    rounds: judged?.rounds ?? 0,
    loadSeconds: judged?.loadSeconds ?? 0,
    coverage: {
      nodes: { measured: measured.length, total },
      nics: { measured: judged?.nics ?? 0, total: total * (evidence.pool?.rdmaNics ?? 0) },
    },
    checks,
    culprits: [],
    suspects: [],
    preflight: [],
    measurements: { nics: [], nccl: [], nixl: judged?.curves ?? [] },
    evidence: folder,
    rows,
  };
}
