import { InputError } from "../../platform/input-error.js";
import { findMachine, wiringOf, type Path } from "../../platform/machines.js";
import type { Pool } from "./stage.js";

/** What a pool of that machine type must show on that path. */
export function poolOf(
  { name, machineType, expectedNodes }: Pick<Pool, "name" | "machineType" | "expectedNodes">,
  path: Path,
): Pool {
  const machine = findMachine(machineType);
  if (!machine) throw InputError.at(`pools.${name}.machineType`, `${machineType} is not a known machine type.`);
  const { gpuAllocation, nicAttachment } = wiringOf(machine, path);
  return {
    name,
    machineType,
    arch: machine.arch,
    gpus: machine.gpus,
    tpuChips: machine.tpu?.chips ?? 0,
    rdmaNics: nicAttachment === "none" ? 0 : (machine.rdma?.nics ?? 0),
    gpuAllocation,
    nicAttachment: nicAttachment === "multi-network" ? "multinet" : nicAttachment,
    isolatedRails: machine.rdma?.railsIsolated ?? false,
    expectedNodes,
  };
}
