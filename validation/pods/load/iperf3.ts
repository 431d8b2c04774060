import { DIRECTIONS, IPERF3_DEFAULTS, iperf3Command } from "../../../benchmarks/iperf3/command.js";
import { parseIperf3 } from "../../../benchmarks/iperf3/parse.js";
import { readSections, shellCommand, shellLine, whyUnfinished } from "../../../benchmarks/script.js";
import { failed, unmeasured } from "./reading.js";
import type { PairTest } from "./types.js";

const UDP = { port: IPERF3_DEFAULTS.port + DIRECTIONS.length, streams: 1, udpRate: "1G" };
const THEN_UDP = "@@ udp";

function bothProtocols(server?: string): string[] {
  const run = server === undefined ? {} : { server };
  return shellCommand(
    shellLine(iperf3Command(run)),
    `echo "${THEN_UDP}"`,
    shellLine(iperf3Command({ ...run, ...UDP })),
  );
}

export const iperf3: PairTest = {
  summary: "The pod network carries TCP between pods",
  tool: "iperf3",
  over: "eth0",
  floor: "tcpGbps",
  loadSeconds: () => 2 * DIRECTIONS.length * IPERF3_DEFAULTS.seconds,
  commands: ({ server }) => ({ client: bothProtocols(server.ip), server: bothProtocols(), timeoutSeconds: 240 }),

  read({ client, server }) {
    const [tcp = "", udp = ""] = client.stdout.split(THEN_UDP);
    const figures: Record<string, number> = {};
    for (const direction of DIRECTIONS) {
      const section = readSections(tcp).get(direction);
      const served = readSections(server.stdout.split(THEN_UDP)[0] ?? "").get(direction);
      // A server that is never reached sits out its deadline, which is no fault of its own.
      const unfinished =
        whyUnfinished("iperf3", section) ?? (served?.exitCode === 124 ? undefined : whyUnfinished("iperf3", served));
      if (unfinished !== undefined) return unmeasured(unfinished);
      const { receivedGbps, error } = parseIperf3(section?.output ?? "");
      if (error !== null)
        return failed(`iperf3: ${error} (a NetworkPolicy may close port ${IPERF3_DEFAULTS.port})`, tcp);
      if (receivedGbps === null) return unmeasured("the output of iperf3 is unreadable");
      figures[`TCP ${direction} Gb/s`] = receivedGbps;
    }
    // Nothing in llm-d uses UDP, so it is reported and not judged.
    const judged = Object.keys(figures);
    const { receivedGbps, lostPercent, jitterMilliseconds } = parseIperf3(
      readSections(udp).get("forward")?.output ?? "",
    );
    const reported = { "UDP Gb/s": receivedGbps, "UDP loss %": lostPercent, "UDP jitter ms": jitterMilliseconds };
    for (const [label, value] of Object.entries(reported)) if (value !== null) figures[label] = value;
    return { figures, judged };
  },
};
