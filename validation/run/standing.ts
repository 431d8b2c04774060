import { readBusyNodes } from "../gather/busy.js";
import type { Cluster } from "../gather/cluster.js";
import { readNodes } from "../gather/nodes.js";
import { readLedger } from "./ledger.js";
import { holds } from "./outcome.js";
import { NOTHING_UPSTREAM, planStage } from "./plan.js";
import type { Pool, Settings, Stage } from "./stage.js";
import { digestOf, termsOf } from "./stages.js";

/** Where a stage stands in a pool right now. */
export interface Standing {
  /** Changes with the pool's nodes, their boots and drivers, and with which of them have passed or failed. */
  digest: string;
  /** Some node lacks a result, and is free to be measured. */
  due: boolean;
}

/** By stage id. It only reads. */
export async function readStandings(
  cluster: Cluster,
  { pool, settings, stages }: { pool: Pool; settings: Settings; stages: Stage[] },
): Promise<Record<string, Standing>> {
  const nodes = await readNodes(cluster, pool);
  let busy: Promise<Map<string, string>> | undefined;
  const readBusy = () => (busy ??= readBusyNodes(cluster));

  async function standingOf(stage: Stage): Promise<Standing> {
    if (stage.passive) return { digest: digestOf(nodes), due: false };
    const terms = termsOf(stage, pool, settings);
    const ledger = await readLedger(cluster, pool.name, stage.id, nodes);
    const held = new Map([...ledger].filter(([, last]) => holds(last, terms)));
    const digest = digestOf(nodes.map((node) => [node, held.get(node.name)?.status]));

    const scope = nodes.map(({ name }) => name).filter((node) => !held.has(node));
    const plan = await planStage({
      stage,
      settings,
      terms,
      nodes,
      ledger,
      scope,
      readBusy,
      upstream: NOTHING_UPSTREAM,
    });
    return { digest, due: plan.measure.length > 0 };
  }
  return Object.fromEntries(
    await Promise.all(stages.map(async (stage) => [stage.id, await standingOf(stage)] as const)),
  );
}
