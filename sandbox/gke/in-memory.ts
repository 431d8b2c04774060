import { Faults, type Fault } from "../faults.js";
import { LATEST_DRIVER, type SimNode } from "./hardware/node.js";
import type { Container, ContainerSpec } from "./runtime/container.js";
import { Fleet } from "./runtime/fleet.js";
import type { PodSpec } from "./runtime/pod.js";
import { SOFTWARE } from "./software.js";

export interface FleetOptions {
  nodes: number;
  machineType?: string;
  cluster?: string;
  pool?: string;
  faults?: Fault[];
}

/** One pool of nodes with their drivers installed, and no control plane: for unit tests and benchmarks. */
export function createFleet(options: FleetOptions): Fleet {
  const { nodes, machineType = "a3-ultragpu-8g", cluster = "test", pool = "gpu", faults = [] } = options;
  const fleet = new Fleet(new Faults(pool, faults), SOFTWARE);
  for (let index = 0; index < nodes; index++) {
    fleet.addNode({ name: `gke-${cluster}-${pool}-${index}`, pool, index, machineType }).installed.driver =
      LATEST_DRIVER;
  }
  return fleet;
}

/** A one-container pod with `IPC_LOCK` and, unless told otherwise, all the node's GPUs and RDMA NICs. */
export function startPod(
  fleet: Fleet,
  node: SimNode,
  container: Partial<ContainerSpec> = {},
  pod: Partial<PodSpec> = {},
): Container {
  const links = container.links ?? node.nics.map((nic) => ({ nic, interfaceName: nic.publishedInterface }));
  return fleet.addPod(node, { name: `probe-${node.index}`, links, ...pod }).addContainer({
    name: "probe",
    image: node.machine.arch === "arm64" ? "nccl-plugin-gib-diagnostic-arm64:v1.1.0" : "llm-d-rdma-tools:v0.7.0",
    capabilities: ["IPC_LOCK"],
    gpus: node.gpus,
    gpuSource: "dra",
    largeSharedMemory: true,
    links,
    ...container,
  });
}
