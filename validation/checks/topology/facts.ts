import type { Answer, GpuProbe } from "../../../benchmarks/gpu/parse.js";
import type { RdmaDiscovery, RdmaNic } from "../../../benchmarks/rdma/parse.js";
import type { Observation } from "../node-check.js";

/** What a pod that holds all of a node's devices sees. */
export interface PodFacts {
  node: string;
  commands: string[];
  gpu: GpuProbe;
  /** Undefined when it was not asked, or the answer is unreadable. */
  rdma: RdmaDiscovery | undefined;
}

export type RailNic = RdmaNic & { rail: number };

export function nicsOf({ rdma }: Pick<PodFacts, "rdma">): RailNic[] {
  return (rdma?.nics ?? []).filter((nic): nic is RailNic => nic.rail !== null);
}

/** Judges an answer from nvidia-smi. When it cannot even list the GPUs, the driver check alone says so. */
export function whenRead<T>({ gpu }: PodFacts, answer: Answer<T>, judge: (value: T) => Observation[]): Observation[] {
  if (answer.status === "read") return judge(answer.value);
  if (gpu.gpus.status !== "read") return [];
  return [{ status: answer.status === "failed" ? "fail" : "inconclusive", message: `No answer: ${answer.reason}` }];
}

/** Judges each RDMA NIC of the pod. With none to see, the claim check alone says so. */
export function eachNic(
  facts: PodFacts,
  passed: string,
  problemOf: (nic: RailNic) => Observation | undefined,
): Observation[] {
  const nics = nicsOf(facts);
  const problems = nics.flatMap((nic) => {
    const problem = problemOf(nic);
    return problem ? { rail: nic.rail, ...problem } : [];
  });
  return nics.length === 0 || problems.length > 0 ? problems : [{ status: "pass", message: passed }];
}
