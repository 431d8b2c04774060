import { describe, expect, it } from "vitest";
import { floorFor } from "../../platform/floors.js";
import { createFleet, startPod } from "../../sandbox/gke/in-memory.js";
import { poolOf } from "../run/pool.js";
import { iperf3Stage } from "./iperf3/index.js";
import { ncclStage } from "./nccl/index.js";
import { nixlStage } from "./nixl/index.js";

const NIXLBENCH = { nixlbench: "example.com/nixlbench:1" };

/** Runs a stage's own commands on the sandbox's nodes, with no control plane. */
async function run(stage, { nodes, faults = [], machineType = "a3-ultragpu-8g", images = {} }) {
  const fleet = createFleet({ nodes, faults, machineType });
  fleet.timeScale = 0.25;
  const containers = new Map();
  const startProbe = (node, { image, command }) => {
    const container = startPod(fleet, node, { image });
    containers.set(node.name, container);
    if (command) container.exec(command).catch(() => {});
    return { node: node.name, pod: container.pod.name, ip: container.pod.ip };
  };
  const context = {
    pool: poolOf({ name: "gpu", machineType }, "dra"),
    settings: { images, floors: {}, timeoutSeconds: 600 },
    nodes: [...fleet.nodes.keys()],
    floor: (key) => floorFor(machineType, key),
    progress() {},
    startProbes: async (spec) => [...fleet.nodes.values()].map((node) => startProbe(node, spec)),
    exec: async ({ node }, argv) => ({ id: node, ...(await containers.get(node).exec(argv)) }),
  };
  const { checks, culprits } = stage.judge(await stage.gather(context), context);
  containers.forEach(({ pod }) => pod.stop());
  const { status, findings } = checks[0];
  return { status, told: findings.map(({ message }) => message).join("\n"), named: culprits.map(({ node }) => node) };
}

describe.each(["a3-ultragpu-8g", "a4-highgpu-8g", "a4x-highgpu-4g", "a4x-maxgpu-4g-metal"])(
  "healthy %s",
  (machineType) => {
    it.each([
      ["NCCL", ncclStage, {}],
      ["the KV transfer", nixlStage, {}],
      ["nixlbench", nixlStage, NIXLBENCH],
      ["iperf3", iperf3Stage, {}],
    ])("passes %s", async (_, stage, images) => {
      const { status, told } = await run(stage, { nodes: 2, machineType, images });
      expect(status, told).toBe("pass");
    });
  },
);

describe.each([
  ["nccl-socket-fallback", ncclStage, {}],
  ["old-gib", ncclStage, {}],
  ["nccl-wrong-values", ncclStage, {}],
  ["ucx-tcp-fallback", nixlStage, {}],
  ["ucx-tcp-fallback", nixlStage, NIXLBENCH],
])("%s", (kind, stage, images) => {
  it.each([2, 3])("on one node of %i names that node alone", async (nodes) => {
    const { told, ...result } = await run(stage, { nodes, images, faults: [{ kind, node: 1 }] });
    expect(result, told).toEqual({ status: "fail", named: ["gke-test-gpu-1"] });
  });

  it("on the whole pool names every node", async () => {
    const { told, ...result } = await run(stage, { nodes: 2, images, faults: [{ kind }] });
    expect(result, told).toEqual({ status: "fail", named: ["gke-test-gpu-0", "gke-test-gpu-1"] });
  });
});
