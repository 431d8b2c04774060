import { keepHeapSmall } from "../../../platform/heap.js";
import { errorText } from "../../../platform/input-error.js";
import { removeProbeSetup } from "../../../validation/cluster/probe-setup.js";
import { criteriaRef, saveCriteria, type PoolCriteria } from "../../../validation/store/criteria.js";
import { leaseRef } from "../../../validation/store/lease.js";
import { resultsRef } from "../../../validation/store/results.js";
import { completeOldResults } from "../../../validation/suites/gates/criteria.js";
import { findGate } from "../../../validation/suites/gates/index.js";
import { locateResults } from "../../../validation/suites/gates/results-key.js";
import { getStatus } from "../../../validation/suites/gates/run/by-node.js";
import { runGate } from "../../../validation/suites/gates/run/run-gate.js";
import { findUpstream } from "../../../validation/suites/gates/run/run-pool.js";
import { readSnapshots } from "../../../validation/suites/gates/run/snapshot.js";
import { sweep } from "../../../validation/targets/probes/sweep.js";
import type { Stored } from "../handler.js";
import { withInstalled } from "../installed.js";
import { currentSession, say } from "../session.js";
import type { GateInputs, GateResult } from "../state.js";
import { withCluster } from "../with-cluster.js";

function criteriaIn({ pool, settings, triggers }: GateInputs): PoolCriteria {
  return { pool, settings: withInstalled(pool, settings, triggers) };
}

export function updateGate(
  inputs: GateInputs,
  stored: Stored<GateInputs, GateResult> | undefined,
): Promise<GateResult> {
  keepHeapSmall();
  const { kubeconfig, links } = inputs;
  const { pool, settings } = criteriaIn(inputs);
  const gate = findGate(inputs.stage);
  if (gate === undefined) throw new Error(`This llmd-gke has no gate named ${inputs.stage}.`);
  const { evidence, results, kept } = currentSession(inputs);
  // A gate that did not run in this update has nothing against going on.
  const upstream = findUpstream(pool, results);
  return withCluster(kubeconfig, "patient", async (cluster) => {
    const recording = gate.passive
      ? saveCriteria(cluster, { pool, settings }, say)
      : stored && completeOldResults(cluster, gate, criteriaIn(stored));
    const recorded = await Promise.resolve(recording).then(
      () => true,
      (error) => (say(`${pool.name} ${gate.id}: the criteria could not be saved: ${errorText(error)}`), false),
    );
    const afresh = !recorded || stored?.result.owesMeasurement === true;
    const run = {
      cluster,
      pool,
      settings,
      evidence,
      kept,
      links,
      settleSeconds: settings.timeoutSeconds,
      progress: say,
    };
    const result = await runGate({ ...run, scope: afresh ? "all" : "changed" }, gate, upstream);
    results.push(result);
    say(`${pool.name} ${gate.id}: ${getStatus(result.judgement)}`);
    const { verdict, acceptable } = result;
    const snapshots =
      acceptable && recorded
        ? await readSnapshots(cluster, { pool, settings, gates: [gate] }).catch(() => undefined)
        : undefined;
    return {
      verdict,
      acceptable,
      at: new Date().toISOString(),
      standing: snapshots?.[gate.id]?.digest,
      owesMeasurement: !result.saved || (afresh && (upstream.failed || !acceptable)),
    };
  });
}

export function removeGate({ kubeconfig, pool, stage: gate }: GateInputs): Promise<void> {
  return withCluster(kubeconfig, "hasty", async (cluster) => {
    const key = locateResults(pool, gate);
    await cluster.delete("ConfigMap", resultsRef(key.pool, key.gate));
    // The first gate of a pool is the last to go.
    if (!findGate(gate)?.passive) return;
    await cluster.delete("ConfigMap", criteriaRef(pool.name));
    await cluster.delete("Lease", leaseRef(pool.name));
    await sweep(cluster, pool.name);
    await removeProbeSetup(cluster);
  });
}
