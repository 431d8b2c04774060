import type { DeviceFacts } from "../../checks/devices/facts.js";
import { gpuCount } from "../../checks/devices/gpu-count.js";
import { installers } from "../../checks/devices/installers.js";
import { nicCount } from "../../checks/devices/nic-count.js";
import { NODES_CHECK, nodesCheck } from "../../checks/devices/nodes.js";
import { pcieRoots } from "../../checks/devices/pcie-roots.js";
import { singleAllocator } from "../../checks/devices/single-allocator.js";
import { topologyLabels } from "../../checks/devices/topology-labels.js";
import { tpuCount } from "../../checks/devices/tpu-count.js";
import { culpritsOf, judgeNodes } from "../../checks/node-check.js";
import type { Stage } from "../../run/stage.js";
import { gatherDevices } from "./gather.js";

const CHECKS = [gpuCount, tpuCount, nicCount, pcieRoots, singleAllocator, installers, topologyLabels];

/** What the Kubernetes API says of each node. It starts no pod. */
export const devicesStage: Stage<DeviceFacts[]> = {
  id: "devices",
  mainCheck: NODES_CHECK,
  loads: false,
  passive: true,
  minNodes: 0,
  appliesTo: () => true,
  gather: gatherDevices,
  judge(nodes, context) {
    const ready = nodes.filter((facts) => facts.ready);
    const checks = [nodesCheck(nodes, context.pool), ...judgeNodes(CHECKS, ready, context)];
    return { checks, culprits: culpritsOf(checks) };
  },
};
