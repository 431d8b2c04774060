import { describe, expect, it, vi } from "vitest";
import { ApiError } from "../../cluster/cluster.js";
import { fillSettings } from "../../settings.js";
import { KeptProbes } from "../../targets/probes/kept.js";
import { startPulling, stopPulling } from "../../targets/probes/pull-images.js";
import { findGate } from "./index.js";
import { printing } from "./printing.fixture.js";
import { listProbeImages } from "./probe-images.js";
import { NOTHING_UPSTREAM } from "./run/choose-nodes.js";
import { runGate } from "./run/run-gate.js";
import { onlyReading } from "./run/run-pool.js";
import { makeCluster, onFastClock, runAll } from "./simulated.fixture.js";

const ONE_POOL = { gpu: { nodes: 3 } };
const TWO_POOLS = { p: { nodes: 1, role: "prefill" }, d: { nodes: 2, role: "decode" } };

/** The most probes that held any one node's devices. */
function countHandovers({ cluster }) {
  const holding = cluster.jobs.filter(({ spec }) => spec.template.spec.volumes.some(({ name }) => name === "nvidia"));
  const byNode = Map.groupBy(holding, ({ spec }) => JSON.stringify(spec.template.spec.affinity));
  return Math.max(...[...byNode.values()].map(({ length }) => length));
}

describe("a node is inspected", () => {
  const countInspections = ({ cluster }) =>
    cluster.commands.filter((command) => command.includes("nvidia-smi topo")).length / ONE_POOL.gpu.nodes;

  it.each([
    ["once in each of its two pods under DRA", "dra", 2],
    ["once in each of its three pods under a device plugin", "multinet", 3],
  ])("%s", async (_, path, times) => {
    const site = makeCluster(ONE_POOL, { path });
    expect([(await runAll(site)).verdict, countInspections(site)]).toEqual(["ready", times]);
  });

  it("again, where the gate before got no answer to the question", async () => {
    const site = makeCluster(ONE_POOL);
    let asked = 0;
    const isInNcclGate = () => Math.floor(asked++ / ONE_POOL.gpu.nodes) === 1;
    const fail = (stdout) => (isInNcclGate() ? stdout.replace("@@ end topology 0", "@@ end topology 127") : stdout);
    printing("@@ begin topology", fail)(site.cluster);
    expect([(await runAll(site)).verdict, countInspections(site)]).toEqual(["ready", 3]);
  });
});

describe("the counters after the load", () => {
  const countAlone = ({ cluster }) =>
    cluster.commands.filter((command) => command.includes("hw_counters") && !/nvidia-smi|ib_write_bw/.test(command))
      .length;

  it("come with the last round, and show a link that dropped in it", async () => {
    const site = makeCluster(ONE_POOL);
    const drop = (stdout) => stdout.replace(/link_downed:0/, "link_downed:1");
    const [, dropping] = site.fleet.nodes.keys();
    printing("@@ begin rail-0/write", drop, dropping)(site.cluster);
    const { outcome, culprits } = await runAll(site);
    expect([outcome["rdma-error-counters"], countAlone(site)]).toEqual(["fail", 0]);
    expect(culprits.map(({ node }) => node)).toEqual([dropping]);
  });

  it.each([
    ["on every node once a pair has failed", [{ kind: "slow-nic", node: 1, device: 2 }], (stdout) => stdout],
    ["where the round's own reading is cut off", [], (stdout) => stdout.replace("@@ end rdma 0", "")],
  ])("are read again %s", async (_, faults, change) => {
    const site = makeCluster(ONE_POOL, { faults });
    printing("@@ begin rail-0/write", change)(site.cluster);
    const { outcome } = await runAll(site);
    expect([outcome["rdma-error-counters"], countAlone(site)]).toEqual([undefined, ONE_POOL.gpu.nodes]);
  });
});

describe("a node's devices are handed over", () => {
  it.each([
    ["twice under DRA", ONE_POOL, "dra", {}, 2, 6],
    ["twice under DRA, also with a second pool", TWO_POOLS, "dra", {}, 2, 6],
    ["twice under DRA, also for wide-ep", ONE_POOL, "dra", { guide: "wide-ep" }, 2, 6],
    ["once for each image under a device plugin", ONE_POOL, "multinet", {}, 3, 9],
  ])("%s", async (_, pools, path, settings, most, all) => {
    const site = makeCluster(pools, { path });
    expect((await runAll(site, settings)).verdict).toBe("ready");
    expect([countHandovers(site), site.fleet.deviceHandovers, site.cluster.of("Job")]).toEqual([most, all, []]);
  });

  it("once, to one container, when only one gate is due", async () => {
    const site = makeCluster(ONE_POOL);
    await runAll(site);
    site.cluster.jobs = [];
    await runAll(site, { floors: { ncclGBps: 251 } });
    expect(site.cluster.jobs.map(({ spec }) => spec.template.spec.containers.length)).toEqual([1, 1, 1]);
  });

  it.each([
    ["twice in a check, whose pods last long enough", false, 2],
    ["once for each gate in an update, whose pods must end soon", true, 4],
  ])("under a role that may not patch Jobs, %s", async (_, unattended, most) => {
    const site = makeCluster(ONE_POOL);
    site.cluster.patch = () => Promise.reject(new ApiError("Forbidden", 403));
    const { verdict } = await runAll(site, { kept: new KeptProbes(unattended) });
    expect([verdict, countHandovers(site)]).toEqual(["ready", most]);
  });
});

it("an image that will not pull fails only its own gate, though it shares a pod", async () => {
  const site = makeCluster(ONE_POOL);
  const report = await runAll(site, {
    images: { serving: "docker.io/vllm/vllm-openai:v0.0.0-absent" },
    timeoutSeconds: 10,
  });
  expect(report.checks.find(({ id }) => id === "nccl").status).toBe("pass");
  expect([report.outcome.nixl, report.told]).toEqual(["inconclusive", expect.stringContaining("could not be pulled")]);
});

describe("between two gates", () => {
  function start(faults, unattended = true) {
    const site = makeCluster(ONE_POOL, { faults });
    const reading = onlyReading(site.cluster, { pool: site.pools[0], settings: fillSettings() });
    const run = { ...reading, scope: "changed", kept: new KeptProbes(unattended) };
    const deadlines = () => site.cluster.of("Job").map(({ spec }) => spec.activeDeadlineSeconds);
    return { site, deadlines, gate: (id) => runGate(run, findGate(id), NOTHING_UPSTREAM) };
  }

  it("a pod ends within minutes if the next gate never comes, and is not relied on near its end", async () => {
    const { site, deadlines, gate } = start();
    await onFastClock(async () => {
      await gate("topology");
      expect(deadlines().map((seconds) => seconds <= 200)).toEqual([true, true, true]);
      vi.setSystemTime(Date.now() + 170_000);
      expect((await gate("rdma")).verdict).toBe("ready");
    });
    expect(countHandovers(site)).toBe(2);
  });

  it.each([
    ["was cut short for the wait", true, () => {}],
    ["the first gate has used up", false, () => vi.setSystemTime(Date.now() + 1_900_000)],
    ["must also cover the start of another", false, (cluster) => cluster.of("Pod").pop()],
  ])("a pod is given more time where its own %s", async (_, unattended, meanwhile) => {
    const { site, deadlines, gate } = start([], unattended);
    const patch = vi.spyOn(site.cluster, "patch");
    await onFastClock(async () => {
      await gate("topology");
      const [before] = deadlines();
      vi.setSystemTime(Date.now() + 5000);
      meanwhile(site.cluster);
      expect((await gate("rdma")).verdict).toBe("ready");
      expect(patch.mock.calls.filter(([, , { spec }]) => spec?.activeDeadlineSeconds > before)).not.toEqual([]);
    });
  });

  it("a failure gives the devices back at once", async () => {
    const { deadlines, gate } = start([{ kind: "wrong-mtu", node: 1 }]);
    expect([(await onFastClock(() => gate("topology"))).verdict, deadlines()]).toEqual(["not-ready", []]);
  });

  it("a pod that another run has removed is started again", async () => {
    const { site, gate } = start();
    await onFastClock(async () => {
      await gate("topology");
      await site.cluster.delete("Pod", { labelSelector: "llmd-gke.dev/pool=gpu" });
      expect((await gate("rdma")).verdict).toBe("ready");
    });
  });
});

describe("pulling ahead", () => {
  const { cluster, pools } = makeCluster(ONE_POOL);

  it("covers exactly the images that the gates then run", async () => {
    await runAll({ cluster, pools });
    const run = cluster.jobs.flatMap(({ spec }) => spec.template.spec.containers.map(({ image }) => image));
    expect(listProbeImages(pools[0], fillSettings()).sort()).toEqual([...new Set(run)].sort());
    expect(listProbeImages(pools[0], fillSettings({ level: "structure" }))).toHaveLength(1);
  });

  it("has a pod for each image, takes no device, and spares the nodes that are there", async () => {
    await startPulling(cluster, "gpu", ["one", "two"], () => {});
    const pods = cluster.of("DaemonSet").map(({ spec }) => spec.template.spec);
    expect(pods.map(({ containers }) => containers.map(({ image, resources }) => [image, resources]))).toEqual([
      [["one", undefined]],
      [["two", undefined]],
    ]);
    const [{ matchExpressions }] =
      pods[0].affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms;
    expect(matchExpressions[1]).toMatchObject({ operator: "NotIn", values: [...cluster.fleet.nodes.keys()] });
    await stopPulling(cluster, "gpu");
    expect(cluster.of("DaemonSet")).toEqual([]);
  });
});

it("the report says where the GPU minutes went", async () => {
  const site = makeCluster(TWO_POOLS);
  const { exec } = site.cluster;
  site.cluster.exec = async (pod, argv) => {
    if (argv.join(" ").includes("all_gather_perf")) await new Promise((resolve) => setTimeout(resolve, 60_000));
    return exec.call(site.cluster, pod, argv);
  };
  const { elapsed } = await runAll(site);
  expect(elapsed.phases.nccl.seconds).toBeGreaterThanOrEqual(60);
  expect(elapsed.phases.nccl.gpuMinutes).toBeCloseTo((16 * elapsed.phases.nccl.seconds) / 60, 0);
  expect(Object.keys(elapsed.phases)).toEqual(expect.arrayContaining(["nodes", "probes", "rdma", "cross-nixl"]));
  expect((await runAll(site)).elapsed.gpuMinutes).toBe(0);
});
