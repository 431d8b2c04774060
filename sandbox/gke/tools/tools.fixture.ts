import type { Fault } from "../../faults.js";
import { createFleet, startPod } from "../in-memory.js";
import type { Container, ContainerSpec } from "../runtime/container.js";

interface Options extends Partial<ContainerSpec> {
  faults?: Fault[];
  machineType?: string;
}

/** Two nodes, each with a pod that holds all its devices. Time-outs pass a thousand times faster. */
export function twoPods({ faults, machineType, ...container }: Options = {}) {
  const fleet = createFleet({ nodes: 2, faults, machineType });
  fleet.timeScale = 0.001;
  const [a, b] = [...fleet.nodes.values()].map((node) => startPod(fleet, node, container));
  return { fleet, a, b };
}

export async function sh(container: Container, script: string) {
  const { stdout, exitCode } = await container.exec(["sh", "-c", `{ ${script}\n} 2>&1`]);
  return { output: stdout, exitCode };
}
