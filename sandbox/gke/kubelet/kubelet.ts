import type { V1Pod } from "@kubernetes/client-node";
import type { SimNode } from "../hardware/node.js";
import type { Container } from "../runtime/container.js";
import type { ContainerWorker } from "./container-worker.js";
import { PodWorker, type Surroundings } from "./pod-worker.js";

const SHUTDOWN = {
  reason: "Terminated",
  message: "Pod was terminated in response to imminent node shutdown.",
  disrupted: true,
};

/** The kubelet of every node: a worker for each pod that the scheduler has bound. */
export class Kubelet {
  private readonly workers = new Map<string | undefined, PodWorker>();

  constructor(private readonly around: Surroundings) {
    around.fleet.on("preempted", (node) => this.on(node).forEach((worker) => worker.end(SHUTDOWN)));
  }

  get idle(): boolean {
    return [...this.workers.values()].every((worker) => worker.reporter.idle);
  }

  /** Gives the pods that are left with no node to run them or to finish deleting them. */
  sync(pods: V1Pod[]): V1Pod[] {
    const { nodes } = this.around.fleet;
    const present = new Set(pods.map((pod) => pod.metadata?.uid));
    const orphans: V1Pod[] = [];
    for (const [uid, worker] of this.workers) {
      if (present.has(uid) && nodes.get(worker.node.name) === worker.node) continue;
      worker.abandon();
      if (!present.has(uid)) this.workers.delete(uid);
    }
    for (const pod of pods.filter(({ spec }) => spec?.nodeName)) {
      const node = nodes.get(pod.spec?.nodeName ?? "");
      const worker = this.workers.get(pod.metadata?.uid);
      if (!node || (worker ? worker.node !== node : pod.metadata?.deletionTimestamp)) orphans.push(pod);
      else if (worker) worker.update(pod);
      else if (!node.preempted) this.admit(pod, node);
    }
    return orphans;
  }

  /** The running containers of each node. */
  running(): Map<SimNode, Container[]> {
    const all = [...this.workers.values()].flatMap((worker) =>
      worker.containers.flatMap(({ container }) => container ?? []),
    );
    return Map.groupBy(all, (container) => container.node);
  }

  find(namespace: string, pod: string, container: string): ContainerWorker | undefined {
    const matches = ({ pod: { metadata } }: PodWorker) => metadata?.namespace === namespace && metadata.name === pod;
    return [...this.workers.values()]
      .findLast(matches)
      ?.containers.find(({ definition }) => definition.name === container);
  }

  close(): void {
    for (const worker of this.workers.values()) worker.abandon();
  }

  private on(node: SimNode): PodWorker[] {
    return [...this.workers.values()].filter((worker) => worker.node === node && !worker.ended);
  }

  private admit(pod: V1Pod, node: SimNode): void {
    const taken = this.on(node).flatMap((worker) => [...worker.pluginGpus.values()].flat());
    const worker = new PodWorker(this.around, pod, node);
    this.workers.set(pod.metadata?.uid, worker);
    worker.start(node.gpus.filter((gpu) => !taken.includes(gpu)));
  }
}
