import { deleteProbes } from "../../../validation/gather/sweep.js";
import { PROBE_LABELS } from "../../../validation/gather/probe-names.js";
import { removeProbeSetup } from "../../../validation/gather/probe-setup.js";
import { ledgerRef } from "../../../validation/run/ledger.js";
import { statusOf } from "../../../validation/run/outcome.js";
import { downstreamOf, runStage } from "../../../validation/run/run-stage.js";
import { findStage } from "../../../validation/run/stages.js";
import { readStandings } from "../../../validation/run/standing.js";
import { differIn, type Stored } from "../handler.js";
import { currentSession, say } from "../session.js";
import { withCluster } from "../with-cluster.js";
import type { GateInputs, GateResult } from "./gate.js";

export function runGate(inputs: GateInputs, stored: Stored<GateInputs, GateResult> | undefined): Promise<GateResult> {
  const { kubeconfig, pool, settings, upstream } = inputs;
  const stage = findStage(inputs.stage);
  if (stage === undefined) throw new Error(`This llmd-gke has no gate named ${inputs.stage}.`);
  const afresh =
    stored !== undefined && (stored.result.owesMeasurement || differIn<GateInputs>(stored, inputs, ["triggers"]));
  const { evidence, results } = currentSession();
  return withCluster(kubeconfig, "patient", async (cluster) => {
    const run = { cluster, pool, settings, evidence, settleSeconds: settings.timeoutSeconds, progress: say };
    const result = await runStage({ ...run, scope: afresh ? "all" : "changed" }, stage, upstream);
    results.push(result);
    say(`${pool.name} ${stage.id}: ${statusOf(result.judgement)}`);
    const { verdict, acceptable } = result;
    const standings = acceptable
      ? await readStandings(cluster, { pool, settings, stages: [stage] }).catch(() => undefined)
      : undefined;
    return {
      verdict,
      acceptable,
      at: new Date().toISOString(),
      standing: standings?.[stage.id]?.digest,
      owesMeasurement: !result.saved || (afresh && (upstream.failed || !acceptable)),
      downstream: downstreamOf(upstream, result),
    };
  });
}

export function removeGate({ kubeconfig, pool, stage }: GateInputs): Promise<void> {
  return withCluster(kubeconfig, "hasty", async (cluster) => {
    await cluster.delete("ConfigMap", ledgerRef(pool.name, stage));
    // The first gate of a pool is the last to go.
    if (!findStage(stage)?.passive) return;
    await deleteProbes(cluster, `${PROBE_LABELS.pool}=${pool.name}`);
    await removeProbeSetup(cluster);
  });
}
