import { isIPv6 } from "node:net";
import * as tool from "../../../benchmarks/perftest/command.js";
import { readPair } from "../../../benchmarks/perftest/pair.js";
import { readSections } from "../../../benchmarks/script.js";
import type { PodsSettings } from "../evidence.js";
import { failed, sizeName, unmeasured } from "./reading.js";
import type { End, Memory, PairTest, Reading } from "./types.js";

const VERBS = ["write", "read", "send"] as const;
export const MOST_BLOCK_SIZES = Math.floor(tool.MAX_TESTS / VERBS.length) - 1;
/** Smaller messages cannot fill a link, so no floor applies to them. */
const FILLING_BYTES = 64 << 10;

function optionsOf({ perftest: { blockBytes, latencyBytes, seconds, iterations } }: PodsSettings, memory: Memory) {
  const tests = VERBS.flatMap((verb): tool.PerftestTest[] => [
    ...blockBytes.map((bytes) => ({
      name: `${verb}-${sizeName(bytes)}`,
      tool: `ib_${verb}_bw` as const,
      memory,
      bytes,
    })),
    { name: `${verb}-latency`, tool: `ib_${verb}_lat`, memory: "host", bytes: latencyBytes },
  ]);
  return { tests, seconds, iterations };
}

export const perftest: PairTest = {
  summary: "Each NIC reaches its RDMA bandwidth between pods",
  tool: "ib_write_bw",
  over: "nic",
  floor: "rdmaGbps",
  loadSeconds: (settings) => tool.perftestLoadSeconds(optionsOf(settings, "host")),

  commands({ client, server, memory }, settings, slot) {
    const options = optionsOf(settings, memory);
    const job = ({ nic }: End): tool.PerftestJob => ({
      id: "pair",
      device: nic?.device ?? "",
      gidIndex: settings.perftest.gidIndex ?? nic?.gidIndex ?? null,
      gpu: nic?.gpu,
      port: settings.perftest.port + slot * tool.MAX_TESTS,
      ipv6: isIPv6(server.ip),
    });
    return {
      client: tool.perftestCommand([{ ...job(client), server: server.ip }], options),
      server: tool.perftestCommand([job(server)], options),
      timeoutSeconds: tool.perftestDeadlineSeconds(options),
    };
  },

  read({ client, server }, { memory }, settings) {
    const { tests } = optionsOf(settings, memory);
    const endOf = ({ stdout }: typeof client) => ({ id: "pair", sections: readSections(stdout) });
    const { problem, tests: outcomes } = readPair(endOf(client), endOf(server), tests);
    if (problem)
      return problem.status === "failed" ? failed(problem.reason, problem.output) : unmeasured(problem.reason);
    const reading: Required<Pick<Reading, "figures" | "judged">> = { figures: {}, judged: [] };
    for (const { name, bytes = 0, tool: program } of tests) {
      const outcome = outcomes[name];
      if (outcome?.status !== "measured") continue;
      const label = `${name} ${outcome.gbps === undefined ? "µs" : "Gb/s"}`;
      reading.figures[label] = outcome.gbps ?? outcome.latencyMicroseconds ?? NaN;
      // KV caches and collectives move by read and write.
      if (/_(write|read)_bw$/.test(program) && bytes >= FILLING_BYTES) reading.judged.push(label);
    }
    return reading;
  },
};
