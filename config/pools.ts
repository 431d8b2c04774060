import { MACHINES, startsEmpty, wiringOf, type Machine, type Wiring } from "../platform/machines.js";
import type { PoolConfig, StackConfig } from "./schema/stack.js";

/** A pool with all that follows from its machine type and the stack's path. */
export interface Pool extends PoolConfig, Wiring {
  name: string;
  machine: Machine;
  /** GKE sizes it, from zero up to `nodes`. */
  autoscaled: boolean;
}

/** The stack's pools, in order of name, as Pulumi keeps them. */
export function listPools({ pools, path }: Pick<StackConfig, "pools" | "path">): Pool[] {
  return Object.entries(pools)
    .sort(([left], [right]) => (left < right ? -1 : 1))
    .map(([name, pool]) => {
      const machine = MACHINES[pool.machineType];
      return { ...pool, ...wiringOf(machine, path), name, machine, autoscaled: startsEmpty(pool.capacity) };
    });
}
