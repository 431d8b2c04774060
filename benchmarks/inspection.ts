import { gpuSections, healthSections, type GpuQuestion } from "./gpu/command.js";
import { rdmaDiscoveryCommand } from "./rdma/command.js";
import { concurrently, DRIVER_PATHS, SECTION_FUNCTION, shellCommand, shellLine } from "./script.js";

/** What to ask a probe, besides which RDMA NICs it has. */
export interface Questions {
  /** The NICs' counters, which are more than half of the answer. */
  counters?: boolean;
  gpu?: GpuQuestion[];
  /** It needs the capability SYSLOG. */
  health?: boolean;
}

/** Whether the answer to `given` also answers `wanted`. */
export function covers(given: Questions, { counters, gpu = [], health }: Questions): boolean {
  const hasGpu = gpu.every((question) => given.gpu?.includes(question));
  return hasGpu && (!counters || given.counters === true) && (!health || given.health === true);
}

/** A little over the deadlines of its parts. */
export const INSPECTION_SECONDS = 220;

/**
 * Shell that lists the NICs. `echo` ends a line that the deadline cut. The answer is printed in one piece, since each
 * write is a message of its own through the API server.
 */
export function listNics(counters: boolean, seconds?: number): string {
  return concurrently([`${shellLine(rdmaDiscoveryCommand(seconds, counters))}; echo`]);
}

/** All of a gate's questions in one exec, since each is a new connection to the node. Each part has its own parser. */
export function inspectionCommand(hasNics: boolean, questions: Questions, nicSeconds?: number): string[] {
  const { counters = false, gpu = [], health } = questions;
  const lines = [gpuSections(gpu), health ? healthSections() : []].map((each) => each.join("; ")).filter(Boolean);
  return shellCommand(
    // First, so that a GPU that hangs cannot hide them.
    ...(hasNics ? [listNics(counters, nicSeconds)] : []),
    DRIVER_PATHS,
    SECTION_FUNCTION,
    // Side by side, so that a driver that hangs is waited for once.
    lines.length > 1 ? concurrently(lines) : lines.join(""),
    "exit 0",
  );
}
