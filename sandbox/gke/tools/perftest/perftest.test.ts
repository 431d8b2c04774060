import { describe, expect, it } from "vitest";
import { sh, twoPods } from "../tools.fixture.js";

const GPU = (index: number) => `--use_cuda=${index} --use_cuda_dmabuf`;

/** The client is on node 0 and the server on node 1. */
async function write({ a, b }, flags = GPU(0), rails = [0, 0], port = 18515) {
  const command = (pod, rail) =>
    `timeout 200 ib_write_bw -d ${pod.node.nics[rail].verbsName} -p ${port} --report_gbits ${flags}`;
  const [server, client] = await Promise.all([
    sh(b, command(b, rails[1])),
    sh(a, `${command(a, rails[0])} ${b.pod.ip}`),
  ]);
  return { ...client, server, gbps: Number(/^ 65536\s+\d+\s+\S+\s+(\S+)/m.exec(client.output)?.[1]) };
}

describe("simulated perftest", () => {
  it("reaches the port's speed from a near GPU, and counts the traffic", async () => {
    const pods = twoPods();
    const result = await write(pods);
    expect(result.gbps).toBeGreaterThan(370);
    expect(result.server.exitCode).toBe(0);
    expect(pods.b.node.nics[0].counters.port_rcv_data).toBe((65536 * 5000) / 4);
    expect(pods.fleet.probes).toBe(2);
  });

  it("is slow from a far GPU, and halves when two NICs share one", async () => {
    expect((await write(twoPods(), GPU(4))).gbps).toBeLessThan(145);
    const pods = twoPods();
    const shared = await Promise.all([write(pods, GPU(0), [0, 0], 1), write(pods, GPU(0), [1, 1], 2)]);
    for (const { gbps } of shared) expect(gbps).toBeCloseTo(188, -1);
  });

  it.each([
    ["-x 7", "to RTR"],
    ["-x 1", "Failed status 12"],
    ["--use_cuda=0", "Couldn't allocate MR with error=14"],
    [GPU(8), "No such device ID"],
    ["--use_cuda_dmabuf --use_cuda=0", "cannot be used without CUDA"],
    ["--no-such-flag", "unrecognized option"],
    ["-d mlx5_9", "IB device mlx5_9 not found"],
  ])("fails with %s", async (flags, message) => {
    expect(await write(twoPods(), flags)).toMatchObject({ exitCode: 1, output: expect.stringContaining(message) });
  });

  it("needs a server, IPC_LOCK for a large buffer, and the system's verbs library", async () => {
    const { a, b } = twoPods();
    expect((await sh(a, `ib_write_bw ${b.pod.ip}`)).output).toContain("Unable to init the socket connection");
    expect((await write(twoPods({ capabilities: [] }), "-s 8388608")).output).toContain("Couldn't allocate MR");
    const shadowed = twoPods({ machineType: "a4x-highgpu-4g", env: { LD_LIBRARY_PATH: "/usr/local/gib/lib64" } });
    expect((await write(shadowed, "")).output).toContain("Did not detect devices");
  });

  it("needs the pod's own GID and one rail on A4X Max", async () => {
    const pods = twoPods({ machineType: "a4x-maxgpu-4g-metal" });
    expect((await write(pods, GPU(0))).output).toContain("to RTR");
    expect((await write(pods, `-x 5 ${GPU(0)}`)).gbps).toBeGreaterThan(370);
    expect((await write(pods, `-x 5 ${GPU(0)}`, [0, 1])).output).toContain("Failed status 12");
  });

  it("shows a fault only where it is aimed, and only while it is active", async () => {
    const pods = twoPods({ faults: [{ kind: "slow-nic", node: 1, device: 0 }] });
    expect((await write(pods)).gbps).toBeCloseTo(225, -1);
    expect((await write(pods, GPU(0), [0, 1])).gbps).toBeGreaterThan(370);
    pods.fleet.faults.replace([{ kind: "no-gpudirect", node: 0 }]);
    expect((await write(pods)).exitCode).toBe(1);
    expect((await write(pods, "")).gbps).toBeGreaterThan(370);
  });

  it("flaps in two rounds of any three", async () => {
    const pods = twoPods({ faults: [{ kind: "flapping-nic", node: 1, device: 0 }] });
    const codes = [];
    for (let round = 0; round < 5; round++) codes.push((await write(pods)).exitCode);
    expect(codes).toEqual([1, 1, 0, 1, 1]);
    expect(pods.b.node.nics[0].counters.link_downed).toBe(4);
    expect(pods.a.node.nics[0].counters.link_downed).toBe(0);
  });
});
