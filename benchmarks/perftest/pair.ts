import type { ExecResult } from "../exec.js";
import { lastLine, readSections, whyUnfinished, type Section } from "../script.js";
import type { Side } from "../tool.js";
import { isBandwidth, NO_SERVER, PAIR_TESTS, sectionLabel, type PerftestTest } from "./command.js";
import { parseResult, type PerftestResult, type PerftestRow } from "./parse.js";

/** A job's id, and `readSections` or `parseSections` of the output of the command that ran it. */
export interface PairEnd {
  id: string;
  sections: ReadonlyMap<string, Section & { parsed?: PerftestResult }>;
}

/** For a whole fleet's round, whose text is too much to hold. Only a problem needs it, and then reads it again. */
export function parseSections(command: ExecResult): PairEnd["sections"] {
  const sections = new Map<string, ParsedSection>();
  for (const [part, { exitCode, output }] of readSections(command.stdout)) {
    // Only a test's label has a slash.
    if (!part.includes("/")) continue;
    // A copy, since a part of a string keeps the whole of it in memory.
    const label = Buffer.from(part).toString();
    sections.set(label, new ParsedSection(command, label, exitCode, parseResult(output)));
  }
  return sections;
}

class ParsedSection implements Section {
  constructor(
    private readonly command: ExecResult,
    private readonly label: string,
    readonly exitCode: number | null,
    readonly parsed: PerftestResult,
  ) {}

  get output(): string {
    return readSections(this.command.stdout).get(this.label)?.output ?? "";
  }
}

export interface TestProblem {
  /** `failed`: the tool reported a fault of a NIC, a GPU or the path. Anything else proves nothing. */
  status: "failed" | "inconclusive";
  reason: string;
  /** The end whose own device is at fault, where the error says so. */
  end?: Side;
  /** The server's time ran out before its client had finished, which says nothing about a NIC. */
  outOfStep?: boolean;
  /** What the end that told most printed, for `explainFailure`. */
  output: string;
}

export type TestOutcome = { status: "measured"; gbps?: number; latencyMicroseconds?: number } | TestProblem;

export interface PairOutcome {
  /** `measured` when every test was. Whether the figures are good enough is for the caller to say. */
  status: TestOutcome["status"];
  /** By test name. Tests after a problem never ran, and are absent. */
  tests: Record<string, TestOutcome>;
  problem?: TestProblem;
}

/** Reads what both ends of a pair printed. The cause of a failure often shows at only one of them. */
export function readPair(client: PairEnd, server: PairEnd, tests: PerftestTest[] = PAIR_TESTS): PairOutcome {
  const outcomes: Record<string, TestOutcome> = {};
  for (const test of tests) {
    const findSection = ({ id, sections }: PairEnd) => sections.get(sectionLabel(id, test));
    const outcome = readTest(test, findSection(client), findSection(server));
    outcomes[test.name] = outcome;
    if (outcome.status !== "measured") return { status: outcome.status, tests: outcomes, problem: outcome };
  }
  return { status: "measured", tests: outcomes };
}

type EndSection = ReturnType<PairEnd["sections"]["get"]>;

function readEnd(end: Side, section: EndSection) {
  return { end, section, parsed: section?.parsed ?? parseResult(section?.output ?? "") };
}

/** These servers end as soon as their client does. The others poll their NIC, and outlast a client that failed. */
const WAITS_ON_SOCKET: PerftestTest["tool"][] = ["ib_write_bw", "ib_read_bw"];

type End = ReturnType<typeof readEnd>;

/** Whether the server's deadline came first, so that the client's failure only follows from it. */
function areOutOfStep({ tool }: PerftestTest, client: End, server: End): boolean {
  if (client.section?.exitCode !== 1 || server.section?.exitCode !== 124 || server.parsed.error) return false;
  const { output } = client.section;
  // The table's head is printed as the load starts.
  return output.includes(NO_SERVER) || (WAITS_ON_SOCKET.includes(tool) && output.includes("#bytes"));
}

function readTest(test: PerftestTest, clientSection: EndSection, serverSection: EndSection): TestOutcome {
  const [client, server] = [readEnd("client", clientSection), readEnd("server", serverSection)];
  const ends = [client, server];
  const reporting = (scope: string) => ends.find(({ parsed }) => parsed.error?.scope === scope);
  const problem = (status: TestProblem["status"], { end, section, parsed }: End, reason?: string) => {
    const output = section?.output ?? "";
    return { status, reason: reason ?? `${test.tool} ${end}: ${parsed.error?.message ?? lastLine(output)}`, output };
  };

  const [local, setup, path] = [reporting("local"), reporting("setup"), reporting("path")];
  if (local) return { ...problem("failed", local), end: local.end };
  if (setup) return problem("inconclusive", setup);
  if (areOutOfStep(test, client, server)) {
    const reason = `the ${test.tool} server ran out of time for its client: the two started too far apart, or the pod network is blocked`;
    return { ...problem("inconclusive", client, reason), outOfStep: true };
  }
  // A partner that was killed or preempted also makes the other end's requests fail.
  for (const each of ends) {
    const reason = whyUnfinished(`the ${test.tool} ${each.end}`, each.section);
    if (reason !== undefined && !(path && each.section?.exitCode === 124)) return problem("inconclusive", each, reason);
  }
  if (path) return problem("failed", path);
  const unhappy = ends.filter(({ section, parsed }) => section?.exitCode !== 0 || parsed.error !== null);
  const first = unhappy.find(({ parsed }) => parsed.error?.scope !== "peer") ?? unhappy[0];
  if (first) return problem("inconclusive", first);

  const { rows, complete, unit } = client.parsed;
  const figures = complete && rows.length === 1 && rows[0] ? pickFigures(test, rows[0], unit) : undefined;
  return figures ?? problem("inconclusive", client, `the output of ${test.tool} is unreadable`);
}

function pickFigures(test: PerftestTest, row: PerftestRow, unit: string | null): TestOutcome | undefined {
  if (!isBandwidth(test)) {
    return row.typicalLatency === null ? undefined : { status: "measured", latencyMicroseconds: row.typicalLatency };
  }
  if (unit !== "Gb/sec" || row.bandwidth === null || row.messageRate === null) return undefined;
  // The row states its result twice, which shows up a damaged digit.
  const fromRate = (row.messageRate * row.bytes * 8) / 1000;
  const rounding = 0.01 + (1e-6 * row.bytes * 8) / 1000;
  return Math.abs(fromRate - row.bandwidth) <= 0.01 * fromRate + rounding
    ? { status: "measured", gbps: row.bandwidth }
    : undefined;
}
