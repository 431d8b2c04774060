import type { V1Pod } from "@kubernetes/client-node";
import type { Cluster } from "../../cluster/cluster.js";
import { PROBE_LABELS, PROBE_NAMESPACE } from "../../cluster/probe-names.js";
import { waitFor } from "../../cluster/wait.js";
import { deleteProbes } from "./sweep.js";

const LONGEST_EXIT_SECONDS = 120;

/** A probe's Job, as the run that made it remembers it. */
export interface ProbePod {
  job: string;
  node: string;
  pool: string;
  /** Labels the Jobs that were made together. */
  run: string;
  /** The `containerKey` of each container, in order. */
  containers: string[];
  hasDomain: boolean;
  createdAt: number;
  /** Its deadline is no sooner. */
  endsAt: number;
  /** The later gates that have a container in it. */
  gates: Set<string>;
}

export interface PodOwner {
  cluster: Cluster;
  timeoutSeconds: number;
  signal?: AbortSignal | undefined;
  progress: (line: string) => void;
}

/** A pool's probe pods, by their Jobs' names. */
export async function listProbePods(cluster: Cluster, pool: string): Promise<Map<string, V1Pod>> {
  const pods = await cluster.list("Pod", { namespace: PROBE_NAMESPACE, labelSelector: `${PROBE_LABELS.pool}=${pool}` });
  return new Map(pods.map((pod) => [pod.metadata?.labels?.[PROBE_LABELS.probe] ?? "", pod]));
}

/** Those that were made together go in one request, unless some of them stay. */
export async function deletePods(cluster: Cluster, going: ProbePod[], staying: Iterable<ProbePod>): Promise<void> {
  const inUse = new Set([...staying].map(({ run }) => run));
  for (const [run, pods] of Map.groupBy(going, (pod) => pod.run)) {
    const together = `${PROBE_LABELS.run}=${run}`;
    const selectors = inUse.has(run) ? pods.map(({ job }) => `${PROBE_LABELS.probe}=${job}`) : [together];
    await Promise.all(selectors.map((selector) => deleteProbes(cluster, selector)));
    if (!inUse.has(run) && pods.some(({ hasDomain }) => hasDomain))
      await cluster.delete("ComputeDomain", { namespace: PROBE_NAMESPACE, labelSelector: together });
  }
}

/** Returns once these pods' devices are free again. */
export async function awaitExit({ cluster, timeoutSeconds, signal, progress }: PodOwner, pods: ProbePod[]) {
  if (signal?.aborted) return;
  for (const [pool, own] of Map.groupBy(pods, (pod) => pod.pool)) {
    await waitFor({
      seconds: Math.min(timeoutSeconds, LONGEST_EXIT_SECONDS),
      look: () => listProbePods(cluster, pool).then((left) => own.filter(({ job }) => left.get(job)?.spec?.nodeName)),
      pending: ({ length }) => (length > 0 ? `${length} probe pods to end` : undefined),
      progress,
    });
  }
}

/** Makes the Job end that many seconds from now. False if it could not. */
export function moveDeadline(cluster: Cluster, pod: ProbePod, seconds: number): Promise<boolean> {
  const { job, createdAt } = pod;
  pod.endsAt = Date.now() + seconds * 1000;
  const activeDeadlineSeconds = Math.ceil((pod.endsAt - createdAt) / 1000);
  return cluster.patch("Job", { name: job, namespace: PROBE_NAMESPACE }, { spec: { activeDeadlineSeconds } }).then(
    () => true,
    () => false,
  );
}
