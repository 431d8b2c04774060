import { NIXLBENCH_DEFAULTS, NIXLBENCH_LOAD_SECONDS, nixlbenchCommand } from "../../../benchmarks/nixl/command.js";
import { parseNixlbench } from "../../../benchmarks/nixl/parse.js";
import { lastLine, readSections, whyUnfinished } from "../../../benchmarks/script.js";
import { failed, pathOfRead, pathProblem, sizeName, unmeasured } from "./reading.js";
import type { End, PairTest } from "./types.js";

export const nixlbench: PairTest = {
  summary: "nixlbench reads between pods over RDMA, at speed",
  tool: "nixlbench",
  over: "pod",
  floor: "nixlGBps",
  loadSeconds: () => NIXLBENCH_LOAD_SECONDS,

  commands({ client, server, memory }, { nixlbench: { backend, bufferBytes } }) {
    const maxBlockBytes = Math.min(bufferBytes, NIXLBENCH_DEFAULTS.maxBlockBytes);
    const command = ({ env }: End) =>
      nixlbenchCommand({
        address: client.ip,
        memory: memory === "gpu" ? "VRAM" : "DRAM",
        backend,
        bufferBytes,
        maxBlockBytes,
        env,
      });
    return { client: command(client), server: command(server), timeoutSeconds: NIXLBENCH_DEFAULTS.limitSeconds + 60 };
  },

  read({ client, server }, { memory }, { nixlbench: { backend } }) {
    const sections = [client, server].map(({ stdout }) => readSections(stdout).get("nixlbench"));
    const output = sections.map((section) => section?.output ?? "").join("\n");
    const unfinished = sections.map((section) => whyUnfinished("nixlbench", section)).find(Boolean);
    if (unfinished !== undefined) return unmeasured(unfinished);
    const { rows, error } = parseNixlbench(output);
    if (error) return error.reason === "transfer" ? failed(error.message, output) : unmeasured(error.message);
    const last = rows.at(-1);
    if (typeof last?.gigabytesPerSecond !== "number" || sections.some((section) => section?.exitCode !== 0)) {
      return unmeasured(`nixlbench did not finish: ${lastLine(output)}`);
    }
    const label = `read-${sizeName(last.blockBytes)} GB/s`;
    const latency = last.averageLatencyMicroseconds;
    return {
      figures: { [label]: last.gigabytesPerSecond, ...(latency !== null && { "mean µs": latency }) },
      judged: [label],
      points: rows.map((row) => ({ bytes: row.blockBytes, gigabytesPerSecond: row.gigabytesPerSecond ?? 0 })),
      problem: backend === "UCX" ? pathProblem(pathOfRead(output, memory)) : undefined,
    };
  },
};
