import { REPLACE_NODE, type NodeCheck } from "../node-check.js";
import { eachNic, type PodFacts } from "./facts.js";

/** A NIC whose link is down is still published, and still given to pods. */
export const portState: NodeCheck<PodFacts> = {
  id: "port-state",
  summary: "Every RDMA port is active",
  appliesTo: (pool) => pool.rdmaNics > 0,
  judge: (facts) =>
    eachNic(facts, "Every RDMA port is ACTIVE.", ({ state, physicalState, device }) => {
      if (state === "ACTIVE") return undefined;
      if (state === "UNKNOWN") return { status: "inconclusive", message: `The state of ${device} could not be read.` };
      return {
        status: "fail",
        message: `This NIC's port (${device}) is ${state}, link ${physicalState}.`,
        fix: REPLACE_NODE,
      };
    }),
};
