import type { Ran } from "../../../benchmarks/exec.js";
import { parseGpuProbe, parseHealthProbe, type GpuProbe, type HealthProbe } from "../../../benchmarks/gpu/parse.js";
import type { Questions } from "../../../benchmarks/inspection.js";
import type { RdmaDiscovery, RdmaNic } from "../../../benchmarks/rdma/parse.js";
import { distinct } from "../../../benchmarks/text.js";
import type { GateContext, ProbeSpec } from "./context.js";
import { readDiscovery, startNicProbes } from "./nic-probes.js";

/** What one probe pod printed about its GPUs and, where it has them, its RDMA NICs. One command may answer all. */
export interface Inspection {
  node: string;
  gpu: Ran;
  rdma?: Ran | undefined;
  /** Only the topology gate asks, and the first release did not. */
  health?: Ran | undefined;
}

/** What a pod that holds all of a node's devices sees. */
export interface NodeFacts {
  node: string;
  commands: string[];
  gpu: GpuProbe;
  /** Undefined when it was not asked, or the answer is unreadable. */
  rdma: RdmaDiscovery | undefined;
  /** Undefined when it was not asked. */
  health?: HealthProbe | undefined;
}

export type RailNic = RdmaNic & { rail: number };

export function listRailNics({ rdma }: Pick<NodeFacts, "rdma">): RailNic[] {
  return (rdma?.nics ?? []).filter((nic): nic is RailNic => nic.rail !== null);
}

export function readRailNics(discovery: Ran | undefined): RailNic[] {
  return listRailNics({ rdma: readDiscovery(discovery) });
}

/** Starts probes as `startNicProbes` does, and gives each with what it printed. */
export async function inspectProbes(context: GateContext, spec: ProbeSpec, questions: Questions) {
  return (await startNicProbes(context, spec, questions)).flatMap(({ answer, ...probe }) => {
    if (!answer) return [];
    const rdma = context.pool.rdmaNics > 0 ? answer : undefined;
    const health = questions.health ? answer : undefined;
    return { probe, look: { node: probe.node, gpu: answer, rdma, health } satisfies Inspection };
  });
}

function readGpus({ stdout, problem }: Ran): GpuProbe {
  const probe = parseGpuProbe(stdout);
  if (problem === undefined || probe.gpus.status !== "inconclusive") return probe;
  return { ...probe, gpus: { status: "inconclusive", reason: problem.message } };
}

export function listCommands({ gpu, rdma, health }: Inspection): string[] {
  return distinct([gpu, rdma, health].flatMap((ran) => ran?.id ?? []));
}

export function readInspection(look: Inspection): NodeFacts {
  const { node, gpu, rdma, health } = look;
  return {
    node,
    commands: listCommands(look),
    gpu: readGpus(gpu),
    rdma: readDiscovery(rdma),
    health: health && parseHealthProbe(health.stdout),
  };
}
