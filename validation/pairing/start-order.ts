import { pairsByNode, type Pair } from "../diagnose/fleet.js";

/**
 * The nodes of a round, each soon after its partners. Only a few commands start at a time, so a large fleet's take a
 * while, and one end of a pair does not wait that long for the other.
 */
export function orderStarts(pairs: Pair[]): string[] {
  const listPairs = pairsByNode(pairs);
  const ordered = new Set<string>();
  for (const first of pairs) {
    if (ordered.has(first.server.node)) continue;
    // Breadth first: the loop also visits the nodes that it adds.
    const linked = new Set([first.server.node]);
    for (const node of linked) {
      ordered.add(node);
      for (const { client, server } of listPairs(node)) linked.add(server.node).add(client.node);
    }
  }
  return [...ordered];
}
