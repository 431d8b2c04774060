import { checkOf } from "../../report/status.js";
import type { Check, Finding } from "../../report/types.js";
import type { FabricFacts } from "./facts.js";

/** No figure is published for GKE, so latency is reported and has no pass mark. */
export function latencyCheck({ diagnosis }: FabricFacts): Check {
  const findings = [...Map.groupBy(diagnosis.nics, ({ node }) => node)].flatMap(([node, nics]): Finding[] => {
    const figures = nics.flatMap(({ latencyMicroseconds }) => latencyMicroseconds ?? []);
    const message = `Typical write latency is ${Math.min(...figures)} to ${Math.max(...figures)} µs on ${figures.length} NICs.`;
    return figures.length > 0 ? [{ node, status: "pass", message }] : [];
  });
  return checkOf("rdma-latency", "Latency was measured; it has no pass mark", findings);
}
