import { crossesRails, type End, type Fleet } from "../../benchmarks/schedule/index.js";
import type { PairResult, Reach } from "./types.js";

export function keyOf({ node, rail }: End): string {
  return `${node}/${rail}`;
}

/** True when data crossed the link, at any speed and from either kind of memory. */
function connected(pair: PairResult): boolean {
  return pair.outcome === "measured" || pair.writeGbps !== undefined || pair.hostGbps !== undefined;
}

/** A fabric is rail-only when nothing connects across rails, not even NICs that connect along their own. */
export function reachOf(fleet: Fleet, pairs: PairResult[]): Reach {
  if (fleet.isolatedRails || fleet.rails === 1) return "isolated";
  const across = pairs.filter(crossesRails);
  if (across.some(connected)) return "all";
  const working = new Set(pairs.filter(connected).flatMap(({ client, server }) => [keyOf(client), keyOf(server)]));
  const refused = ({ outcome, localFaults, client, server }: PairResult) =>
    outcome === "failed" && !localFaults?.length && working.has(keyOf(client)) && working.has(keyOf(server));
  return across.some(refused) ? "rail-only" : "unknown";
}
