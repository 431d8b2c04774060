import type { Ran } from "../../../benchmarks/exec.js";
import type { Questions } from "../../../benchmarks/inspection.js";
import { errorText } from "../../../platform/input-error.js";
import { awaitExit, deletePods, moveDeadline, type PodOwner, type ProbePod } from "./pods.js";

/** How long a pod waits for a gate that may never come, as under `--target`. */
const KEPT_SECONDS = 180;
/** A pod is not used again this close to its deadline. */
const MARGIN_SECONDS = 30;

/** What a gate saw in a pod before any load, and leaves for the next gate there. */
export interface LeftInspection {
  answered: Questions;
  argv: string[];
  answer: Ran;
}

/** The probe pods that one run keeps from a gate to the next, since handing over a node's devices is slow. */
export class KeptProbes {
  /** By the pod's name, which no other pod ever has. */
  readonly inspections = new Map<string, LeftInspection>();
  private readonly pods = new Map<ProbePod, { usableUntil: number }>();

  /** `unattended`: the run may end between two gates with no chance to clean up, as Pulumi's provider does. */
  constructor(private readonly unattended = false) {}

  list(pools: string[]): ProbePod[] {
    return [...this.pods.keys()].filter(({ pool }) => pools.includes(pool));
  }

  add(pod: ProbePod): void {
    this.pods.set(pod, { usableUntil: Infinity });
  }

  /** Gives up the pod to a gate, and says whether it can still be relied on. */
  take(pod: ProbePod): boolean {
    const { usableUntil = 0 } = this.pods.get(pod) ?? {};
    this.pods.delete(pod);
    return Date.now() < usableUntil;
  }

  /** After a gate: removes the pods that no later gate needs. It does not throw. */
  async passOn(owner: PodOwner, pools: string[], gate: string): Promise<void> {
    const stays = await Promise.all(
      this.list(pools).map(async (pod) => {
        pod.gates.delete(gate);
        return [pod, pod.gates.size > 0 && (await this.limit(owner, pod))] as const;
      }),
    );
    await this.remove(
      owner,
      stays.flatMap(([pod, staying]) => (staying ? [] : pod)),
    );
  }

  /** Returns once the pools' devices are free again. It does not throw. */
  release(owner: PodOwner, pools: string[]): Promise<void> {
    return this.remove(owner, this.list(pools));
  }

  private async limit({ cluster }: PodOwner, pod: ProbePod): Promise<boolean> {
    const state = this.pods.get(pod);
    if (!this.unattended || state?.usableUntil !== Infinity) return true;
    state.usableUntil = Date.now() + (KEPT_SECONDS - MARGIN_SECONDS) * 1000;
    return moveDeadline(cluster, pod, KEPT_SECONDS);
  }

  private async remove(owner: PodOwner, going: ProbePod[]): Promise<void> {
    for (const pod of going) this.pods.delete(pod);
    if (this.pods.size === 0) this.inspections.clear();
    try {
      await deletePods(owner.cluster, going, this.pods.keys());
      await awaitExit(owner, going);
    } catch (error) {
      owner.progress(`the probes will end at their deadline: ${errorText(error)}`);
    }
  }
}
