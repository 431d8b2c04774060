import { GPU_QUESTIONS } from "../../../benchmarks/gpu/command.js";
import { nameCulprits } from "../../checks/check.js";
import { nodesPresent } from "../../checks/devices/nodes.js";
import { LOAD_CHECKS, runChecks } from "../../checks/index.js";
import { rdmaBandwidth } from "../../checks/rdma/bandwidth.js";
import { deviceClaim } from "../../checks/topology/device-claim.js";
import type { Judgement } from "../../report/judgement.js";
import type { Check } from "../../report/types.js";
import type { DeviceFacts } from "../../targets/device-facts.js";
import { gatherDevices } from "../../targets/devices.js";
import { inspectProbes, readInspection, type Inspection } from "../../targets/probes/inspect.js";
import { dcgmGate } from "./dcgm.js";
import type { Gate } from "./gate.js";
import { loadGate } from "./load.js";
import type { RdmaEvidence } from "./rdma/evidence.js";
import { gatherRdma, perftestProbe } from "./rdma/gather.js";
import { judgeRdma } from "./rdma/judge.js";
import { SERVING_GATES } from "./serving.js";

const withCulprits = (checks: Check[]): Judgement => ({ checks, culprits: nameCulprits(checks) });

/** What the Kubernetes API says of each node. It starts no pod. */
export const devicesGate: Gate<DeviceFacts[]> = {
  ...{ id: "devices", mainCheck: nodesPresent, images: [], loads: false, passive: true, minNodes: 0 },
  appliesTo: () => true,
  gather: gatherDevices,
  judge: (nodes, context) => withCulprits(runChecks({ context, nodes, devices: nodes.filter(({ ready }) => ready) })),
};

/** Each node as seen from a pod that holds all its devices. It puts no load on them. */
export const topologyGate: Gate<Inspection[]> = {
  ...{ id: "topology", mainCheck: deviceClaim, images: ["perftest"], loads: false, minNodes: 1 },
  appliesTo: (pool) => pool.gpus > 0,
  probe: (context) => Promise.resolve(perftestProbe(context)),
  async gather(context) {
    // The counters are for the RDMA gate, which then need not ask again.
    const questions = { gpu: GPU_QUESTIONS, health: true, counters: true };
    const looked = await inspectProbes(context, perftestProbe(context), questions);
    return looked.map(({ look }) => look);
  },
  judge: (seen, context) => withCulprits(runChecks({ context, inspections: seen.map(readInspection) })),
};

/** perftest from GPU memory on every NIC, along and across rails. */
export const rdmaGate: Gate<RdmaEvidence> = {
  ...{ id: "rdma", mainCheck: rdmaBandwidth, images: ["perftest"], loads: true, minNodes: 2, floor: "rdmaGbps" },
  appliesTo: (pool) => pool.rdmaNics > 0,
  probe: (context) => Promise.resolve(perftestProbe(context)),
  gather: gatherRdma,
  judge: judgeRdma,
};

/** In the order in which they run: cheap ones first. */
export const POOL_GATES: Gate[] = [
  devicesGate,
  topologyGate,
  rdmaGate,
  dcgmGate,
  ...LOAD_CHECKS.map(loadGate),
  ...SERVING_GATES,
];
