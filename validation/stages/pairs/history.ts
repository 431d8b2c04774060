import type { JudgedPair } from "./types.js";

export function partnerOf({ client, server }: JudgedPair, node: string): string {
  return client.node === node ? server.node : client.node;
}

/** What the runs so far say about each node. */
export class History {
  private readonly byNode = new Map<string, JudgedPair[]>();

  constructor(pairs: JudgedPair[]) {
    for (const pair of pairs) {
      for (const { node } of [pair.client, pair.server]) this.byNode.set(node, [...this.of(node), pair]);
    }
  }

  of(node: string): JudgedPair[] {
    return this.byNode.get(node) ?? [];
  }

  failures(node: string): JudgedPair[] {
    return this.of(node).filter(({ status }) => status === "fail");
  }

  isGood(node: string): boolean {
    return this.of(node).some(({ status }) => status === "pass") && this.ownFault(node) === undefined;
  }

  /** The run that names this node: its own output shows the fault, or it never passed and failed with one that did. */
  conviction(node: string): JudgedPair | undefined {
    const againstGood = (pair: JudgedPair) => !pair.atFault?.length && this.isGood(partnerOf(pair, node));
    return this.ownFault(node) ?? (this.isGood(node) ? undefined : this.failures(node).find(againstGood));
  }

  /** Whether the two have been tried. A run whose stream was lost does not count. */
  haveMet(node: string, other: string): boolean {
    const lost = ({ commands }: JudgedPair) => Object.values(commands).some(({ problem }) => problem?.kind === "lost");
    return this.of(node).some((pair) => partnerOf(pair, node) === other && !lost(pair));
  }

  private ownFault(node: string): JudgedPair | undefined {
    return this.failures(node).find(({ atFault }) => atFault?.includes(node));
  }
}
