import type { Probe, Ran } from "../../run/stage.js";

/** What one run between two nodes showed. */
export interface PairVerdict {
  status: "pass" | "fail" | "inconclusive";
  message: string;
  fix?: string | undefined;
  /** Nodes whose own output shows that the fault is theirs. */
  atFault?: string[];
  /** The figures to draw, in decimal GB/s. */
  points?: { bytes: number; gigabytesPerSecond: number }[];
}

/** The evidence of one run between two nodes. */
export interface PairRun {
  round: number;
  client: Probe;
  server: Probe;
  /** By what the stage calls each of them. */
  commands: Record<string, Ran>;
}

export interface JudgedPair extends PairRun, PairVerdict {}

export interface PairEvidence {
  runs: PairRun[];
}
