import type { FloorOverrides } from "../../../platform/floors.js";
import type { Skip } from "../../run/skips.js";
import type { Pool } from "../../run/stage.js";
import type { DistanceEvidence } from "./distance.js";
import type { TransportEvidence } from "./transport.js";

export interface BenchBase {
  schema: 1;
  target: string;
  startedAt: string;
  simulated: boolean;
  pool?: Pool | undefined;
  floors: FloorOverrides;
  /** Nodes whose probes did not start, or that were lost. */
  skipped: Skip[];
  /** Why nothing was run. */
  problem?: string;
}

/** All that a benchmark gathered. Its report follows from this alone. */
export type BenchEvidence = BenchBase &
  (
    | { bench: "transport"; measured?: TransportEvidence | undefined }
    | { bench: "distance"; measured?: DistanceEvidence | undefined }
  );

/** One line of a benchmark's table. */
export interface BenchRow {
  case: string;
  nodes: string[];
  /** By a label that ends in the unit. */
  figures: Record<string, number>;
}
