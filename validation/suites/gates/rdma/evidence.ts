import type { Ran } from "../../../../benchmarks/exec.js";
import { HOST_CONTROL, PAIR_TESTS, type PerftestTest } from "../../../../benchmarks/perftest/command.js";
import { parseSections, readPair, type PairEnd, type PairOutcome } from "../../../../benchmarks/perftest/pair.js";
import { explainFailure } from "../../../../benchmarks/signatures.js";
import { nicKey, type Pair, type Placement } from "../../../diagnose/fleet.js";
import type { NicTrial, UplinkPlace } from "../../../diagnose/types.js";
import type { NicEnd } from "../../../report/types.js";
import type { Inspection } from "../../../targets/probes/inspect.js";

/** Pairs that ran at once, with one command on each of their nodes. */
export interface Batch {
  pairs: Pair[];
  outputs: Record<string, Ran>;
}

export interface Round {
  /** Together they hold every pair. A pair that had to run again is in several. */
  batches: Batch[];
  /** From host memory, for the pairs that failed. */
  control?: Batch | Batch[];
}

export const listControls = ({ control = [] }: Round): Batch[] => [control].flat();

export interface RdmaEvidence {
  before: Inspection[];
  /** The nodes whose NICs and GPUs were all found, and so were paired. */
  nodes: string[];
  rounds: Round[];
  /** How many of the rounds, at the end, were retests. This and the next two are absent from the release c31a170. */
  retests?: number;
  /** For the nodes that have topology labels. */
  placements?: [node: string, placement: Placement][];
  /** The uplinks that these nodes' last results found at fault. */
  badUplinks?: UplinkPlace[];
  after: Record<string, Ran>;
  /** The id of the command which showed that perftest cannot use GPU memory. The pairs then used the host's. */
  withoutCuda?: string;
}

/** A NIC is in one pair of a round, so its rail names its job within its node's command. */
export const nameJob = ({ rail }: NicEnd): string => `rail-${rail}`;

function pickFigure({ tests }: PairOutcome, name: string, key: "gbps" | "latencyMicroseconds"): number | undefined {
  const test = tests[name];
  return test?.status === "measured" ? test[key] : undefined;
}

function explainProblem({ problem }: PairOutcome, runs: Ran[]): NicTrial["explanation"] {
  if (problem === undefined) return undefined;
  const broken = runs.find((ran) => ran.problem)?.problem;
  if (problem.status === "inconclusive" && broken) return { cause: broken.message };
  const [known] = explainFailure(problem.output);
  // A copy, since a part of a string keeps the whole of a node's output in memory.
  return structuredClone({ cause: known ? `${problem.reason}. ${known.cause}` : problem.reason, fix: known?.fix });
}

const parsedAhead = new WeakMap<Ran, PairEnd["sections"]>();

/** Parses a node's output while the others are awaited, so that the GPUs wait less for the next round. */
export function parseAhead(ran: Ran): void {
  parsedAhead.set(ran, parseSections(ran));
}

function takeSections(ran: Ran): PairEnd["sections"] {
  const sections = parsedAhead.get(ran) ?? parseSections(ran);
  parsedAhead.delete(ran);
  return sections;
}

function parseBatch({ pairs, outputs }: Batch, tests: PerftestTest[]): NicTrial[] {
  const sections = new Map(Object.entries(outputs).map(([node, ran]) => [node, takeSections(ran)]));
  const none: PairEnd["sections"] = new Map();
  const toPairEnd = (end: NicEnd) => ({ id: nameJob(end), sections: sections.get(end.node) ?? none });
  return pairs.map(({ client, server }) => {
    const outcome = readPair(toPairEnd(client), toPairEnd(server), tests);
    const runs = [client, server].flatMap(({ node }) => outputs[node] ?? []);
    return {
      client,
      server,
      outcome: outcome.status,
      writeGbps: pickFigure(outcome, "write", "gbps"),
      readGbps: pickFigure(outcome, "read", "gbps"),
      latencyMicroseconds: pickFigure(outcome, "latency", "latencyMicroseconds"),
      hostGbps: pickFigure(outcome, "control", "gbps"),
      localFaults: outcome.problem?.end && [outcome.problem.end],
      missedStart: outcome.problem?.outOfStep && Object.keys(outcome.tests).length === 1,
      explanation: explainProblem(outcome, runs),
      commands: runs.map(({ id }) => id),
    };
  });
}

/** A batch is read to plan the next round and again to judge, and parsing is a large part of a big fleet's time. */
const trials = new WeakMap<Batch, NicTrial[]>();

/** By client, the trial from the last batch that ran it. */
function readBatches(batches: Batch[], tests: PerftestTest[]): Map<string, NicTrial> {
  const latest = new Map<string, NicTrial>();
  for (const batch of batches) {
    const known = trials.get(batch) ?? parseBatch(batch, tests);
    trials.set(batch, known);
    for (const trial of known) latest.set(nicKey(trial.client), trial);
  }
  return latest;
}

/** Each pair's result, from the last batch that ran it. */
export function readRound(round: Round): NicTrial[] {
  const controls = readBatches(listControls(round), HOST_CONTROL);
  return [...readBatches(round.batches, PAIR_TESTS)].map(([key, trial]) => {
    const control = controls.get(key);
    if (control === undefined) return trial;
    return {
      ...trial,
      hostGbps: control.hostGbps,
      commands: [trial, control].flatMap(({ commands }) => commands ?? []),
    };
  });
}
