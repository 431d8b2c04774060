import { KV_DEFAULTS, kvClientCommand, kvLoadSeconds, kvServerCommand } from "../../../benchmarks/kv/command.js";
import { parseKvTransfer } from "../../../benchmarks/kv/parse.js";
import { lastLine } from "../../../benchmarks/script.js";
import type { Ran } from "../../run/stage.js";
import { failed, pathOfRead, pathProblem, sizeName, unmeasured } from "./reading.js";
import type { PairTest, Reading } from "./types.js";

/** Half a GiB at each end: the pod's memory limit is the model server's too. */
const SHAPE = { blockBytes: [64 << 10, 1 << 20] };

/** The figures of a transfer whose data was verified, whatever transport it took. */
export function readKv({ client, server }: { client: Ran; server: Ran }): Reading {
  const output = [client, server].map(({ stdout, stderr }) => stdout + stderr).join("\n");
  const result = parseKvTransfer(client.stdout);
  if (result?.wrongBlocks) return failed(`${result.wrongBlocks} blocks arrived with the wrong data`, output);
  // An end that could not start also breaks its partner's transfer, so that comes first.
  const errors = [result?.error, parseKvTransfer(server.stdout)?.error];
  const error = ["missing-module", "setup", "timeout", "transfer", "no-peer", "peer-lost"]
    .map((reason) => errors.find((each) => each?.reason === reason))
    .find(Boolean);
  const serverWasCutOff = server.exitCode === null || server.exitCode > 1;
  if (error?.reason === "transfer" && !serverWasCutOff) return failed(error.message, output);
  if (!result?.verified) {
    const reason = error?.message ?? client.problem?.message ?? lastLine(client.stderr);
    return unmeasured(`the KV transfer did not finish: ${reason}`);
  }
  const label = (bytes: number) => `${result.plan?.operation.toLowerCase()}-${sizeName(bytes)} GB/s`;
  return {
    figures: Object.fromEntries(result.rows.map((row) => [label(row.blockBytes), row.gigabytesPerSecond])),
    judged: [label(Math.max(...result.rows.map((row) => row.blockBytes)))],
    points: result.rows.map(({ blockBytes: bytes, gigabytesPerSecond }) => ({ bytes, gigabytesPerSecond })),
  };
}

export const kv: PairTest = {
  summary: "A KV cache moves between pods over RDMA, at speed and intact",
  tool: "python3",
  over: "pod",
  floor: "nixlGBps",
  loadSeconds: () => kvLoadSeconds(SHAPE),
  commands: ({ client, server, memory }) => ({
    client: kvClientCommand({ ...SHAPE, host: server.ip, memory, env: client.env }),
    server: kvServerCommand({ host: server.ip, memory, env: server.env }),
    timeoutSeconds: KV_DEFAULTS.timeoutSeconds + 30,
  }),
  read(ran, { memory }) {
    const reading = readKv(ran);
    return { ...reading, problem: reading.problem ?? pathProblem(pathOfRead(ran.client.stdout, memory)) };
  },
};
