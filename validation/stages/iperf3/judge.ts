import { DIRECTIONS } from "../../../benchmarks/iperf3/command.js";
import { parseIperf3 } from "../../../benchmarks/iperf3/parse.js";
import { lastLine, whyUnfinished } from "../../../benchmarks/script.js";
import { describeFloor, type Floor } from "../../../platform/floors.js";
import type { PairRun, PairVerdict } from "../pairs/types.js";
import { execProblem, inconclusive, sectionOf } from "../pairs/verdicts.js";

const UNREACHABLE = /unable to connect.*(timed out|No route to host|unreachable)/;
const UNREACHABLE_FIX =
  "Allow traffic between pods in the VPC's firewall rules and in any cluster-wide network policy.";
const SLOW_FIX =
  "Check that the node uses gVNIC and that nothing else loads its host NIC. If it stays slow, replace it.";

/** Gb/s, or what went wrong. */
function readDirection({ commands }: PairRun, direction: string): number | PairVerdict {
  const [client, server] = [sectionOf(commands.client, direction), sectionOf(commands.server, direction)];
  const { receivedGbps, error } = parseIperf3(client?.output ?? "");
  // A server that sat out its time was there to be reached. One that was preempted was not.
  if (UNREACHABLE.test(error ?? "") && server?.exitCode === 124) {
    return { status: "fail", message: `The pod network does not carry TCP: ${error}`, fix: UNREACHABLE_FIX };
  }
  const unfinished =
    execProblem(commands.client, commands.server) ??
    whyUnfinished("iperf3", client) ??
    whyUnfinished("the iperf3 server", server);
  if (unfinished !== undefined) return inconclusive(unfinished);
  if (error === null && client?.exitCode === 0 && receivedGbps !== null) return receivedGbps;
  return inconclusive(`iperf3 gave no result: ${error ?? lastLine(client?.output ?? "")}`);
}

export function judgeIperf3Pair(run: PairRun, floor: Floor): PairVerdict {
  const speeds: number[] = [];
  for (const direction of DIRECTIONS) {
    const result = readDirection(run, direction);
    if (typeof result !== "number") return result;
    speeds.push(result);
  }
  const slower = Math.min(...speeds);
  const message = `TCP on the pod network reached ${slower.toFixed(1)} Gb/s in the slower direction`;
  if (slower >= floor.value) return { status: "pass", message };
  return { status: "fail", message: `${message}, below ${describeFloor("tcpGbps", floor)}`, fix: SLOW_FIX };
}
