import { listPools, type Guide, type Pool, type StackConfig } from "../../config/index.js";
import { InputError } from "../../platform/input-error.js";

export type Role = "prefill" | "decode";

export interface HandoffOptions {
  /** The pool to serve on. By default, every pool with the accelerator of the first one that has RDMA. */
  pool?: string;
  /** GPUs a pod, where they differ from the guide's. */
  prefillGpus?: number;
  decodeGpus?: number;
  /** A clone of llm-d, as a path from the hand-off's folder. The default is `../llm-d`. */
  llmd?: string;
}

/** What the hand-off is for: one guide on one kind of machine. */
export interface Target {
  config: StackConfig;
  guide: Guide;
  pool: Pool;
  /** The user named the pool, so pods go to it alone. */
  pinned: boolean;
  /** The guide's roles, with the GPUs of each pod. */
  roles: { role: Role; gpus: number }[];
}

/** As llm-d's guides have them. An aggregated server carries the role `decode`. */
const GUIDE_GPUS: Record<Guide, Partial<Record<Role, number>>> = {
  "pd-disaggregation": { prefill: 1, decode: 4 },
  "wide-ep": { prefill: 8, decode: 8 },
  aggregated: { decode: 1 },
};

function poolOf(config: StackConfig, name: string | undefined): Pool | undefined {
  const pools = listPools(config);
  if (name === undefined) return pools.find(({ nicAttachment }) => nicAttachment !== "none") ?? pools[0];
  const pool = pools.find((candidate) => candidate.name === name);
  if (!pool) {
    throw InputError.at(
      "--pool",
      `The stack has no pool "${name}". Use one of: ${Object.keys(config.pools).join(", ")}.`,
    );
  }
  return pool;
}

function gpusOf(role: Role, { machine, nicAttachment }: Pool, usual: number, asked: number | undefined): number {
  // A Path B pod holds every NIC of its node, so it must hold every GPU too.
  const least = nicAttachment === "multi-network" ? machine.gpus : 1;
  if (asked === undefined) return Math.min(Math.max(usual, least), machine.gpus);
  if (Number.isInteger(asked) && asked >= least && asked <= machine.gpus) return asked;
  const allowed = least === machine.gpus ? `exactly ${least}` : `from ${least} to ${machine.gpus}`;
  const reason = machine.tpu ? "This pool has no GPUs. Leave it out." : `A pod on this pool takes ${allowed} GPUs.`;
  throw InputError.at(`--${role}-gpus`, `${asked} will not do. ${reason}`);
}

/** Undefined for a stack with no pool. */
export function targetOf(config: StackConfig, options: HandoffOptions): Target | undefined {
  const pool = poolOf(config, options.pool);
  if (!pool) return undefined;
  const guide = config.guide ?? (pool.nicAttachment === "none" ? "aggregated" : "pd-disaggregation");
  const roles = (Object.entries(GUIDE_GPUS[guide]) as [Role, number][]).map(([role, usual]) => ({
    role,
    gpus: gpusOf(role, pool, usual, options[`${role}Gpus`]),
  }));
  return { config, guide, pool, pinned: options.pool !== undefined, roles };
}
