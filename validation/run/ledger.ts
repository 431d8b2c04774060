import { gunzipSync, gzipSync } from "node:zlib";
import type { V1ConfigMap } from "@kubernetes/client-node";
import { ApiError, type Cluster, type ObjectRef } from "../gather/cluster.js";
import type { NodeState } from "../gather/nodes.js";
import { MANAGED_BY, PROBE_LABELS, PROBE_NAMESPACE } from "../gather/probe-names.js";
import type { Outcome } from "./outcome.js";

/**
 * Each node's last result, kept in the cluster so that Pulumi and `check` share it: one ConfigMap for each pool and
 * stage. It is compressed, since a ConfigMap holds 1 MiB.
 */
export type Ledger = Map<string, Outcome>;

const LEDGER_SCHEMA = 1;
const KEY = "results.json.gz";
const WRITE_ATTEMPTS = 4;
const LARGEST_LEDGER_BYTES = 256 * 2 ** 20;

export function ledgerRef(pool: string, stage: string): ObjectRef {
  return { name: `results.${pool.toLowerCase().replace(/[^a-z0-9]+/g, "-")}.${stage}`, namespace: PROBE_NAMESPACE };
}

/** Keeps only results that belong to a node as it is now. What cannot be read counts as never measured. */
function decode(stored: V1ConfigMap | undefined, nodes: NodeState[]): Ledger {
  try {
    const packed = Buffer.from(stored?.binaryData?.[KEY] ?? "", "base64");
    const text = gunzipSync(packed, { maxOutputLength: LARGEST_LEDGER_BYTES }).toString();
    const { schema, outcomes } = JSON.parse(text) as { schema: number; outcomes: [string, Outcome][] };
    const identities = new Map(nodes.map(({ name, identity }) => [name, identity]));
    return new Map(
      outcomes.filter(([node, { identity }]) => schema === LEDGER_SCHEMA && identities.get(node) === identity),
    );
  } catch {
    return new Map();
  }
}

export async function readLedger(cluster: Cluster, pool: string, stage: string, nodes: NodeState[]): Promise<Ledger> {
  return decode(await cluster.get("ConfigMap", ledgerRef(pool, stage)), nodes);
}

/** Puts fresh results in place of older ones, without losing what another run saved meanwhile. */
export async function updateLedger(
  cluster: Cluster,
  { pool, stage, nodes }: { pool: string; stage: string; nodes: NodeState[] },
  fresh: Ledger,
): Promise<void> {
  const ref = ledgerRef(pool, stage);
  const metadata = { ...ref, labels: { ...MANAGED_BY, [PROBE_LABELS.pool]: pool } };
  await cluster.create("ConfigMap", { metadata });
  for (let tries = 1; ; tries++) {
    const stored = await cluster.get("ConfigMap", ref);
    const outcomes = [...new Map([...decode(stored, nodes), ...fresh])];
    const packed = gzipSync(JSON.stringify({ schema: LEDGER_SCHEMA, outcomes })).toString("base64");
    try {
      const { resourceVersion } = stored?.metadata ?? {};
      return await cluster.replace("ConfigMap", {
        metadata: { ...metadata, resourceVersion },
        binaryData: { [KEY]: packed },
      });
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 409) || tries >= WRITE_ATTEMPTS) throw error;
    }
  }
}
