import { ringRound, STANDARD_ROUNDS } from "./ring.js";
import { roundRobinRound, roundRobinRounds } from "./round-robin.js";
import type { Fleet, Pair } from "./types.js";

export * from "./types.js";

export type LoadLevel = "standard" | "full";

/** The pairs of a round, counted from 0, in which no NIC appears twice. Undefined after the last round. */
export function scheduledRound(fleet: Fleet, round: number, level: LoadLevel): Pair[] | undefined {
  if (fleet.nodes.length < 2 || fleet.rails < 1) return undefined;
  if (round < STANDARD_ROUNDS) return ringRound(fleet, round);
  const extra = round - STANDARD_ROUNDS;
  return level === "full" && extra < roundRobinRounds(fleet.nodes.length) ? roundRobinRound(fleet, extra) : undefined;
}
