import { messageOf } from "../../platform/input-error.js";
import type { EvidenceWriter } from "../evidence/writer.js";
import { redact } from "../evidence/redact.js";
import { readBusyNodes } from "../gather/busy.js";
import type { Cluster } from "../gather/cluster.js";
import { readNodes } from "../gather/nodes.js";
import { sweep } from "../gather/sweep.js";
import { gatherOn, type AttemptInput } from "./attempt.js";
import { judgeStage, type StageResult } from "./judge-stage.js";
import { readLedger, updateLedger } from "./ledger.js";
import { holds } from "./outcome.js";
import { planStage, type Scope, type Upstream } from "./plan.js";
import { EVIDENCE_SCHEMA, type StageRecord } from "./record.js";
import type { Pool, Settings, Stage } from "./stage.js";
import { termsOf } from "./stages.js";

export interface PoolRun {
  cluster: Cluster;
  pool: Pool;
  settings: Settings;
  scope: Scope;
  /** How long to wait for a pool that is still coming up. */
  settleSeconds: number;
  evidence: EvidenceWriter;
  signal?: AbortSignal | undefined;
  progress: (line: string) => void;
}

type Gathered = Pick<StageRecord, "nodes" | "measured" | "evidence" | "skipped" | "earlier">;

async function observe(input: AttemptInput): Promise<Gathered> {
  const { evidence } = await gatherOn(input, []);
  const nodes = await readNodes(input.cluster, input.pool);
  const skipped: Gathered["skipped"] = nodes.length === 0 && !input.pool.expectedNodes ? [{ reason: "empty" }] : [];
  return { nodes, measured: nodes.map(({ name }) => name), evidence, skipped, earlier: {} };
}

async function probe(input: AttemptInput, scope: Scope, upstream: Upstream): Promise<Gathered> {
  const { cluster, pool, settings, stage, progress } = input;
  const nodes = await readNodes(cluster, pool);
  const ledger = await readLedger(cluster, pool.name, stage.id, nodes);
  const terms = termsOf(stage, pool, settings);

  // A node that was asked for by name is measured or inconclusive, whatever it showed before.
  const passCounts = (node: string) => !(Array.isArray(scope) && scope.includes(node));
  const earlier = Object.fromEntries(
    [...ledger].filter(([node, last]) => last.status === "fail" || (passCounts(node) && holds(last, terms))),
  );

  const readBusy = () => readBusyNodes(cluster);
  const { measure, skipped } = await planStage({ stage, settings, terms, nodes, ledger, upstream, scope, readBusy });
  if (measure.length === 0) return { nodes, measured: [], skipped, earlier };
  const swept = await sweep(cluster, pool.name);
  if (swept > 0) progress(`removed ${swept} probes that an earlier run left`);
  progress(`measuring ${measure.length} of ${nodes.length} nodes`);
  const chosen = new Set(measure);
  const gathered = await gatherOn(
    input,
    nodes.filter(({ name }) => chosen.has(name)),
  );
  return { ...gathered, nodes, skipped: [...skipped, ...gathered.skipped], earlier };
}

function failedToRun(error: unknown): Gathered {
  return { nodes: [], measured: [], skipped: [{ reason: "error", detail: redact(messageOf(error)) }], earlier: {} };
}

/** Gathers, judges and saves one stage in one pool. Trouble with the cluster is a finding, not an error. */
export async function runStage(run: PoolRun, stage: Stage, upstream: Upstream): Promise<StageResult> {
  const { cluster, pool, settings, scope, evidence } = run;
  const at = new Date().toISOString();
  const progress = (line: string) => run.progress(`${pool.name} ${stage.id}: ${line}`);
  const input: AttemptInput = { ...run, stage, progress, record: evidence.recorder(pool.name, stage.id) };
  const gathered = await (stage.passive ? observe(input) : probe(input, scope, upstream)).catch(failedToRun);
  run.signal?.throwIfAborted();
  const record: StageRecord = { schema: EVIDENCE_SCHEMA, stage: stage.id, pool, settings, at, ...gathered };
  let result = judgeStage(stage, record);
  if (!stage.passive && result.fresh.size > 0) {
    await updateLedger(cluster, { pool: pool.name, stage: stage.id, nodes: record.nodes }, result.fresh).catch(
      (error) => {
        record.unsaved = redact(messageOf(error));
        result = judgeStage(stage, record);
      },
    );
  }
  evidence.saveStage(record);
  return result;
}

export function downstreamOf(upstream: Upstream, { verdict, unfit }: Pick<StageResult, "verdict" | "unfit">): Upstream {
  return { failed: upstream.failed || verdict === "not-ready", unfit: [...new Set([...upstream.unfit, ...unfit])] };
}
