import { imageFor } from "../../../platform/images.js";
import type { PodsSettings } from "../evidence.js";
import type { PodFacts } from "../facts.js";
import { debugContainer } from "../gather/debug-container.js";
import type { Runner, Target } from "../gather/runner.js";
import { hostCommand, parseHost } from "../host.js";
import type { PairTest } from "./types.js";

export interface Skipped {
  skipped: string;
  fix?: string | undefined;
}

/** Where a tool runs in a pod. A debug container is given no GPU. */
export type Station = { target: Target; hasGpus: boolean } | Skipped;

/** A second CUDA context could run a serving GPU out of memory. Not knowing counts as taken. */
export function gpusAreTaken({ host }: PodFacts): boolean {
  return host.serverStarted || (host.loaded?.cuda ?? true);
}

/** The model server's own variables with that prefix, which an exec lacks if a start-up script set them. */
export function serverVariables({ host }: PodFacts, prefix: RegExp): Record<string, string> {
  return Object.fromEntries(Object.entries(host.env).filter(([name]) => prefix.test(name) && !name.endsWith("_FILE")));
}

export async function stationFor(
  runner: Runner,
  facts: PodFacts,
  test: PairTest,
  { debug }: PodsSettings,
): Promise<Station> {
  const { pod } = facts;
  if (facts.host.tools.includes(test.tool)) return { target: pod, hasGpus: Boolean(facts.gpuCount) };
  if (!debug) {
    const example = test.over === "pod" ? "" : `, such as ${imageFor("perftest", facts.machine)}`;
    return {
      skipped: `${pod.name} has no ${test.tool}`,
      fix: `Pass --debug-image with an image that has it${example}.`,
    };
  }
  const container = await debugContainer(runner, pod, debug);
  if ("problem" in container) return { skipped: container.problem };
  const target = { ...pod, container: container.name };
  const host = parseHost(
    (await runner.run(target, "host", hostCommand(pod.secretNames), { timeoutSeconds: 60 })).stdout,
  );
  if (!host?.tools.includes(test.tool)) return { skipped: `${debug.image} has no ${test.tool} either` };
  if (test.over !== "eth0" && !facts.nics.every(({ device }) => host.openDevices.includes(device))) {
    return {
      skipped: `the debug container in ${pod.name} cannot open the RDMA devices`,
      fix: "Pass --debug-privileged.",
    };
  }
  return { target, hasGpus: false };
}
