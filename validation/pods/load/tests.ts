import { iperf3 } from "./iperf3.js";
import { kv } from "./kv.js";
import { nixlbench } from "./nixlbench.js";
import { perftest } from "./perftest.js";
import type { PairTest, PairTestName } from "./types.js";

export const PAIR_TESTS: Record<PairTestName, PairTest> = { iperf3, perftest, nixlbench, kv };
