import type { Fleet, Pair } from "../diagnose/fleet.js";
import { findReach } from "../diagnose/reach.js";
import type { NicTrial } from "../diagnose/types.js";
import type { Level } from "../settings.js";
import { orderByPlacement } from "./distance.js";
import { ringRound, STANDARD_ROUNDS } from "./ring.js";
import { roundRobinRound, roundRobinRounds } from "./round-robin.js";

function countRounds({ nodes, rails }: Fleet, level: Level): number {
  if (nodes.length < 2 || rails < 1) return 0;
  return STANDARD_ROUNDS + (level === "full" ? roundRobinRounds(nodes.length) : 0);
}

/** Whether this round, counted from 0, is the last that a healthy fleet runs. */
export const isLastRound = (fleet: Fleet, round: number, level: Level): boolean =>
  round === countRounds(fleet, level) - 1;

/** The pairs of a round, counted from 0, in which no NIC appears twice. Undefined after the last round. */
export function scheduledRound(fleet: Fleet, round: number, level: Level): Pair[] | undefined {
  if (round >= countRounds(fleet, level)) return undefined;
  if (round < STANDARD_ROUNDS) return ringRound({ ...fleet, nodes: orderByPlacement(fleet) }, round);
  return roundRobinRound(fleet, round - STANDARD_ROUNDS);
}

/** The next round that every fleet runs, or undefined when done. Once the fabric proves rail-only, pairs stay on the rail. */
export function nextRound(fleet: Fleet, rounds: NicTrial[][], level: Level): Pair[] | undefined {
  const isolatedRails = fleet.isolatedRails || (rounds.length === 2 && findReach(fleet, rounds.flat()) === "rail-only");
  return scheduledRound({ ...fleet, isolatedRails }, rounds.length, level);
}
