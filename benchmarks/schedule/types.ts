export interface End {
  node: string;
  rail: number;
}

export interface Pair {
  client: End;
  server: End;
}

/** Nodes on one RDMA network, each with a NIC on rails 0 to `rails` - 1. */
export interface Fleet {
  nodes: string[];
  rails: number;
  /** No route between rails, by design (A4X Max) or because an earlier round showed it. */
  isolatedRails: boolean;
}

export function crossesRails({ client, server }: Pair): boolean {
  return client.rail !== server.rail;
}
