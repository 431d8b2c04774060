import * as pulumi from "@pulumi/pulumi";
import type { ReportSummary } from "../../infra/gates/index.js";
import { REPORT_SCHEMA } from "../../validation/report/types.js";

function unfinished(target: string): ReportSummary {
  const none = { measured: 0, total: 0 };
  return {
    schema: REPORT_SCHEMA,
    verdict: "unverified",
    simulated: false,
    target,
    startedAt: new Date().toISOString(),
    rounds: 0,
    loadSeconds: 0,
    coverage: { nodes: none, nics: none },
    checks: [{ id: "update", status: "inconclusive" }],
    culprits: [],
    suspects: [],
    evidence: "",
  };
}

/**
 * An update that fails before its gates, as in a stockout, would leave the last `ready` standing over nodes that were
 * never measured. The engine keeps the last outputs that it is given, so these hold unless the real ones follow.
 * They wait for the guard, since a refused update changes nothing.
 */
export function unverifiedUntilGated(guard: pulumi.Resource, cluster: string): void {
  const stack = pulumi.runtime.getStackResource();
  if (stack === undefined || pulumi.runtime.isDryRun()) return;
  guard.urn.apply(() => pulumi.runtime.registerResourceOutputs(stack, { ready: false, summary: unfinished(cluster) }));
}
