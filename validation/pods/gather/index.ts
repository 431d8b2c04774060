import type { PodsEvidence, PodsSettings } from "../evidence.js";
import { readFacts } from "../facts.js";
import { runCollectives } from "../load/run-collective.js";
import { runPairs } from "../load/run-pairs.js";
import { findPods, type PodTarget } from "./find-pods.js";
import { inspectPods } from "./inspect.js";
import type { Runner } from "./runner.js";

/** All the I/O of one run. The traffic is watched before any load, so that it is the model servers' own. */
export async function gatherPods(runner: Runner, target: PodTarget, settings: PodsSettings): Promise<PodsEvidence> {
  const startedAt = new Date().toISOString();
  const where = `pods ${target.selector} in namespace ${target.namespace} of ${runner.cluster.description}`;
  const found = await findPods(runner.cluster, target);
  runner.progress(`inspecting ${found.length} ${where}`);
  const pods = await inspectPods(runner, found, settings);
  const evidence: PodsEvidence = { schema: 1, target: where, startedAt, settings, pods, pairs: [], collectives: [] };
  const { inspected } = readFacts(pods);
  for (const test of settings.tests) {
    if (test === "nccl") evidence.collectives = await runCollectives(runner, inspected, settings);
    else if (test !== "transport") evidence.pairs.push(...(await runPairs(runner, test, inspected, settings)));
  }
  return evidence;
}
