import type { Pool } from "../../config/index.js";
import { LABELS, TAINTS } from "../../platform/labels.js";

/** GKE installs `latest` and `default` itself, but only beside its own device plugin. */
export function needsDriverInstaller({ machine, gpuAllocation, driverVersion }: Pool): boolean {
  return machine.gpus > 0 && (gpuAllocation === "dra" || !["latest", "default"].includes(driverVersion));
}

export function needsGib({ machine, nicAttachment }: Pool): boolean {
  return nicAttachment !== "none" && machine.rdma?.hostGib === true;
}

/** The labels that the stack asks for. GKE adds its own. */
export function nodeLabels(cluster: string, pool: Pool): Record<string, string> {
  return {
    ...pool.labels,
    [LABELS.cluster]: cluster,
    ...(pool.nicAttachment === "dranet" && { [LABELS.dranet]: "true" }),
    ...(pool.gpuAllocation === "dra" && {
      [LABELS.noDevicePlugin]: "true",
      [LABELS.gpuPresent]: "true",
      [LABELS.gpuDra]: "true",
    }),
    ...(pool.machine.bareMetal && { [LABELS.unifiedCni]: "cni-migration" }),
  };
}

/** GKE adds the GPU taint only while a CPU pool exists, so it is stated. */
export function nodeTaints({ machine }: Pool): { key: string; value: string; effect: string }[] {
  return machine.gpus > 0 ? [{ key: TAINTS.gpu, value: "present", effect: "NO_SCHEDULE" }] : [];
}

/** `gpus` hands out GPUs, on A3 Ultra and A4. `compute-domains` joins nodes by NVLink, on A4X and A4X Max. */
export type DraDriverMode = "gpus" | "compute-domains";

export function draDriverMode({ gpuAllocation, machine }: Pool): DraDriverMode | undefined {
  if (gpuAllocation === "dra") return "gpus";
  return machine.rack ? "compute-domains" : undefined;
}

/** The RDMA subnets that Path B needs for these pools. */
export function railsNeeded(pools: Pool[]): number {
  return Math.max(
    0,
    ...pools.map((pool) => (pool.nicAttachment === "multi-network" ? (pool.machine.rdma?.nics ?? 0) : 0)),
  );
}
