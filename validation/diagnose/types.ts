import type { Culprit, NicEnd, NicMeasurement, Uplink } from "../report/types.js";
import type { Pair } from "./fleet.js";

/** What perftest showed for one pair. Plain JSON, so that it can be judged again from evidence. */
export interface NicTrial extends Pair {
  /**
   * `measured`: write and read both gave a figure. `failed`: the tool reported an error.
   * `inconclusive`: nothing readable came back (a time-out, a lost pod, a missing tool).
   */
  outcome: "measured" | "failed" | "inconclusive";
  writeGbps?: number;
  readGbps?: number;
  latencyMicroseconds?: number;
  /** The host-memory control, run where the pair failed or was slow. */
  hostGbps?: number;
  /** The ends whose own output shows a local fault, such as a port that is down or memory that would not register. */
  localFaults?: ("client" | "server")[];
  /** Its ends were out of step in the first test. */
  missedStart?: boolean | undefined;
  /** The known signature in the tool's output, or else its error line. */
  explanation?: { cause: string; fix?: string };
  /** Ids of the commands in the evidence. */
  commands?: string[];
}

/** `unknown`: no pair across rails gave an answer either way. `isolated`: the machine has no such route by design. */
export type Reach = "all" | "rail-only" | "isolated" | "unknown";

/** An uplink, on one rail or on all. */
export interface UplinkPlace {
  uplink: Uplink;
  rail?: number | undefined;
}

/** What the saved results of the pool's other nodes show, when only some are measured. */
export interface RestOfPool {
  bestGbps: number;
  reachesAcrossRails: boolean;
  /** The measured nodes do not speak for the pool: others have passed, or most were left out. */
  mayDiffer: boolean;
  /** The uplinks that the measured nodes' last results found at fault. */
  badUplinks?: UplinkPlace[] | undefined;
}

export interface Diagnosis {
  /** The figure that the pairs were held to, beside the floor. */
  bestGbps: number;
  reach: Reach;
  /** Any of these prevents `ready`. Pairs across rails on a rail-only fabric are not among them. */
  failedPairs: NicTrial[];
  inconclusivePairs: NicTrial[];
  culprits: (Culprit & { commands: string[] })[];
  suspects: NicEnd[][];
  /** Every NIC of the fleet: `fail` for a culprit, `inconclusive` for a suspect or one that lacks a measurement. */
  nics: NicMeasurement[];
  /** How many NICs gave an answer, good or bad. */
  measuredNics: number;
}
