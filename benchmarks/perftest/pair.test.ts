import { execFileSync } from "node:child_process";
import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { cutOff, garbled, SEEDED } from "../damage.fixture.js";
import { framed, perftestOutput } from "../outputs.fixture.js";
import { readSections } from "../script.js";
import { DROP_QUEUE_PAIRS, HOST_CONTROL, perftestCommand } from "./command.js";
import { readPair } from "./pair.js";
import { parsePerftest, parseResult } from "./parse.js";

const run = (output, code = 0) => framed("a/control", output, code);
const read = (...outputs) => {
  const [client, server] = outputs.map((stdout) => ({ id: "a", sections: readSections(stdout) }));
  return readPair(client, server, HOST_CONTROL);
};
const GOOD = run(perftestOutput(228.5));
const NO_PEER = "Failed to exchange data between server and clients";
const PEER_GONE = run(NO_PEER, 1);
const UNANSWERED = " Completion with error at client\n Failed status 12: wr_id 0 syndrom 0x81";
const RETRIES = run(UNANSWERED, 1);

it("leaves the queue pairs' lines in the pod, but not one that an error was written into", () => {
  const address = " local address: LID 0000 QPN 0x02ac PSN 0x12fd3e OUT 0x10 RKey 0x021400 VAddr 0x007f3a5c810000";
  const broken = [`${address.slice(0, 40)} Completion with error at client`, " GID: 00:00Failed status 12"];
  const input = [address, " GID: 00:00:00:00:00:00:00:00:00:00:255:255:10:200:01:05", ...broken].join("\n");
  expect(execFileSync("sh", ["-c", DROP_QUEUE_PAIRS], { input, encoding: "utf8" })).toBe(`${broken.join("\n")}\n`);
});

it("reads a section's result the short way as it does the long way, however it is damaged", async () => {
  const whole = [perftestOutput(228.5), perftestOutput(100), "Failed to close connection"];
  const texts = fc.subarray(whole, { minLength: 1 }).map((parts) => parts.join("\n"));
  const damaged = texts.chain((text) => fc.oneof(fc.constant(text), cutOff(text), garbled(text)));
  await fc.assert(
    fc.property(damaged, (text) => void expect(parsePerftest(text)).toMatchObject(parseResult(text))),
    { ...SEEDED, numRuns: 1000 },
  );
});

describe("a perftest pair", () => {
  it("is measured when both ends finish", () => {
    expect(read(GOOD, GOOD)).toEqual({ status: "measured", tests: { control: { status: "measured", gbps: 228.5 } } });
  });

  it("blames the end that could not register memory, not the one that noticed", () => {
    expect(read(PEER_GONE, run("Couldn't allocate MR with error=14", 1)).problem).toMatchObject({
      status: "failed",
      end: "server",
    });
  });

  it("fails on unanswered packets, but not when the server vanished", () => {
    expect(read(RETRIES, PEER_GONE).status).toBe("failed");
    expect(read(RETRIES, "@@ begin a/control\n").status).toBe("inconclusive");
  });

  const [SILENT, LATE] = [run("", 124), ["inconclusive", true]];
  const loading = (error, code = 1) => run(` #bytes     #iterations\n${error}`, code);
  it.each([
    ["a write that it left unanswered", "ib_write_bw", loading(UNANSWERED), SILENT, LATE],
    ["a read whose result it did not take", "ib_read_bw", loading(NO_PEER), SILENT, LATE],
    ["a server that hung before the load", "ib_write_bw", PEER_GONE, SILENT, ["inconclusive"]],
    ["a server that hung after its client failed", "ib_write_bw", loading(UNANSWERED), run(NO_PEER, 124), ["failed"]],
    ["a client that hung after it failed", "ib_write_bw", loading(UNANSWERED, 124), SILENT, ["failed"]],
    ["a server that polls its NIC for ever", "ib_write_lat", loading(UNANSWERED), SILENT, ["failed"]],
  ])("at its server's deadline, reads %s", (_, tool, client, server, [status, outOfStep]) => {
    const ends = [client, server].map((stdout) => ({ id: "a", sections: readSections(stdout) }));
    const { problem } = readPair(...ends, [{ ...HOST_CONTROL[0], tool }]);
    expect([problem.status, problem.outOfStep]).toEqual([status, outOfStep]);
  });

  it.each([
    ["a missing tool", run("timeout: failed to run command 'ib_write_bw'", 127)],
    ["a time-out after a good row", run(perftestOutput(381), 124)],
    ["an unknown error after a good row", run(perftestOutput(381), 1)],
  ])("is inconclusive on %s", (_, output) => {
    expect(read(output, output).status).toBe("inconclusive");
  });

  it("is inconclusive when either output is cut off", async () => {
    await fc.assert(
      fc.property(
        cutOff(GOOD),
        (cut) => read(cut, GOOD).status === "inconclusive" && read(GOOD, cut).status === "inconclusive",
      ),
      SEEDED,
    );
  });

  it("never takes a garbled figure for a result", async () => {
    const property = fc.property(garbled(GOOD), (text) => {
      const { control } = read(text, GOOD).tests;
      return control.status === "inconclusive" || Math.abs(control.gbps - 228.5) < 3;
    });
    await fc.assert(property, { ...SEEDED, numRuns: 600 });
  });
});

describe("perftest's command line", () => {
  const [, , script] = perftestCommand([
    { id: "a", device: "mlx5_2; reboot", gidIndex: 5, gpu: 3, port: 18515, server: "fd00::1" },
  ]);

  it("asks for one GPU's memory in the order that perftest needs, but not for latency", () => {
    expect(
      script.match(
        /env CUDA_VISIBLE_DEVICES=3 ib_\w+_bw [^&]* -q 4 [^&]*--use_cuda=0 --use_cuda_dmabuf --ipv6-addr fd00::1/g,
      ),
    ).toHaveLength(2);
    expect(script).toMatch(/ib_write_lat .* -n 1000 --ipv6-addr/);
  });

  it("keeps a device name as text", () => {
    expect(script).toContain("-d 'mlx5_2; reboot'");
  });
});
