import { BANDWIDTH_CHECK } from "../../checks/rdma/bandwidth.js";
import type { Stage } from "../../run/stage.js";
import type { RdmaEvidence } from "./evidence.js";
import { gatherRdma } from "./gather.js";
import { judgeRdma } from "./judge.js";

/** perftest from GPU memory on every NIC, along and across rails. */
export const rdmaStage: Stage<RdmaEvidence> = {
  id: "rdma",
  mainCheck: BANDWIDTH_CHECK,
  loads: true,
  minNodes: 2,
  floor: "rdmaGbps",
  appliesTo: (pool) => pool.rdmaNics > 0,
  gather: gatherRdma,
  judge: judgeRdma,
};
