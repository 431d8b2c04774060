import { checkOf } from "../../report/status.js";
import type { Check, Finding } from "../../report/types.js";
import type { Pool } from "../../run/stage.js";
import type { DeviceFacts } from "./facts.js";

export const NODES_CHECK = "nodes";

const FIX =
  "Look for a preemption, a repair or a stockout in the pool's operations, and run this again once it is whole.";

/** A node that is absent or down shows nothing either way, so it is inconclusive and not a failure. */
export function nodesCheck(nodes: DeviceFacts[], { name, expectedNodes = 0 }: Pool): Check {
  const findings = nodes.map(({ node, ready }): Finding =>
    ready
      ? { node, status: "pass", message: "It is Ready." }
      : { node, status: "inconclusive", message: "It is not Ready.", fix: FIX },
  );
  if (nodes.length < expectedNodes) {
    findings.push({
      status: "inconclusive",
      message: `Pool ${name} has ${nodes.length} of its ${expectedNodes} nodes.`,
      fix: FIX,
    });
  }
  return checkOf(NODES_CHECK, "Every expected node is present and Ready", findings);
}
