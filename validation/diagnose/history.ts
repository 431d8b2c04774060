import type { End, Fleet } from "../../benchmarks/schedule/index.js";
import { passes, type Bar } from "./bar.js";
import { keyOf } from "./reach.js";
import type { PairResult } from "./types.js";

/** All that the rounds showed of one NIC. */
export interface History {
  end: End;
  passed: PairResult[];
  failed: { pair: PairResult; partner: History }[];
  /** Pairs that the partner broke by itself. */
  excused: PairResult[];
  /** Its own output showed a local fault, so it needs no witness. */
  confessed: boolean;
}

/** One history for each NIC of the fleet, node by node. A pair that one end broke says nothing of the other. */
export function historiesOf(fleet: Fleet, conclusive: PairResult[], bar: Bar): History[] {
  const histories = new Map<string, History>();
  for (const node of fleet.nodes) {
    for (let rail = 0; rail < fleet.rails; rail++) {
      histories.set(keyOf({ node, rail }), {
        end: { node, rail },
        passed: [],
        failed: [],
        excused: [],
        confessed: false,
      });
    }
  }
  for (const pair of conclusive) {
    for (const [side, otherSide] of [
      ["client", "server"],
      ["server", "client"],
    ] as const) {
      const own = histories.get(keyOf(pair[side]));
      const partner = histories.get(keyOf(pair[otherSide]));
      if (!own || !partner) throw new Error(`The evidence holds a pair outside the fleet: ${keyOf(pair[side])}.`);
      const confessed = pair.localFaults?.includes(side) ?? false;
      if (passes(bar, pair)) own.passed.push(pair);
      else if (confessed || !pair.localFaults?.length) own.failed.push({ pair, partner });
      else own.excused.push(pair);
      own.confessed ||= confessed && !passes(bar, pair);
    }
  }
  return [...histories.values()];
}

export function neverPassed({ passed, failed }: History): boolean {
  return passed.length === 0 && failed.length > 0;
}
