import { checkOf } from "../report/status.js";
import type { Check } from "../report/types.js";
import type { Judgement } from "./stage.js";

/** Drops repeats, such as a fault of a whole rail that every node's saved result holds. */
function distinct<T>(items: T[]): T[] {
  return [...new Map(items.map((item) => [JSON.stringify(item), item])).values()];
}

/** One entry for each check id, in order of first appearance. */
export function mergeChecks(checks: Check[]): Check[] {
  return [...Map.groupBy(checks, ({ id }) => id)].map(([id, parts]) =>
    checkOf(id, parts[0]?.summary ?? "", distinct(parts.flatMap(({ findings }) => findings))),
  );
}

export type Merged = Required<Omit<Judgement, "measurements">> & {
  measurements: Required<NonNullable<Judgement["measurements"]>>;
};

/** Judgements of things done one after another, so rounds and load add up. */
export function merge(parts: Judgement[]): Merged {
  return {
    checks: mergeChecks(parts.flatMap(({ checks }) => checks)),
    culprits: distinct(parts.flatMap(({ culprits = [] }) => culprits)),
    suspects: distinct(parts.flatMap(({ suspects = [] }) => suspects)),
    rounds: parts.reduce((sum, { rounds = 0 }) => sum + rounds, 0),
    loadSeconds: parts.reduce((sum, { loadSeconds = 0 }) => sum + loadSeconds, 0),
    measurements: {
      nics: parts.flatMap(({ measurements }) => measurements?.nics ?? []),
      nccl: parts.flatMap(({ measurements }) => measurements?.nccl ?? []),
      nixl: parts.flatMap(({ measurements }) => measurements?.nixl ?? []),
    },
  };
}
