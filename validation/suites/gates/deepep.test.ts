import { describe, expect, it } from "vitest";
import { QUIRKS } from "../../../sandbox/quirks.js";
import { findGate } from "./index.js";
import { printing } from "./printing.fixture.js";
import { measure } from "./simulated.fixture.js";

const ID = "gpu-initiated-rdma";
const node = (index) => `gke-test-gpu-${index}`;
const run = (options, gates = ["deepep"]) => measure(gates.map(findGate), { guide: "wide-ep", ...options });
const named = ({ culprits }) => culprits.map((culprit) => culprit.node);
const changing = (change, on) => ({ prepare: printing("DEEPEP", change, on) });

describe.each([
  ["a3-ultragpu-8g", "dra"],
  ["a4-highgpu-8g", "multinet"],
  ["a4x-highgpu-4g", "dra"],
])("on %s by %s", (machineType, path) => {
  it("a healthy fleet passes among all the quirks", async () => {
    const { outcome, checks, told } = await run({ machineType, path, nodes: 3, quirks: QUIRKS });
    expect(outcome, told).toEqual({});
    expect(checks[0].findings.map(({ message }) => message)).toEqual(
      Array(3).fill(expect.stringMatching(/^DeepEP reached 4\d\.\d GB\/s .*over IBGDA/)),
    );
  });

  it.each([2, 3, 4])("no-ibgda names its node of %i, though the figures are good", async (nodes) => {
    const result = await run({ machineType, path, nodes, faults: [{ kind: "no-ibgda", node: 1 }] });
    expect([result.outcome, named(result)]).toEqual([{ [ID]: "fail" }, [node(1)]]);
    expect(result.culprits[0].cause).toMatch(/GPU 0 of gke-test-gpu-1: its NIC handler is the CPU/);
  });
});

it("two bad nodes that meet first are both named", async () => {
  const faults = [0, 2].map((index) => ({ kind: "no-ibgda", node: index }));
  expect(named(await run({ nodes: 4, faults }))).toEqual([node(0), node(2)]);
});

it("a policy that strips the privilege fails the fleet, and blames no node", async () => {
  const prepare = (cluster) => {
    const create = cluster.create.bind(cluster);
    cluster.create = (kind, object) => {
      for (const each of object.spec?.template?.spec.containers ?? []) delete each.securityContext.privileged;
      return create(kind, object);
    };
  };
  const { culprits } = await run({ nodes: 4, prepare });
  expect(culprits).toEqual([
    { cause: expect.stringContaining("Between every pair"), fix: expect.stringContaining("privileged") },
  ]);
});

it.each([
  ["no-gpudirect", /could not start IBGDA.*cannot keep its queues in GPU memory/],
  ["rail-only", /DeepEP timeout for dispatch receive/],
])("%s names its node", async (kind, cause) => {
  const { culprits } = await run({ nodes: 3, faults: [{ kind, node: 1 }] });
  expect(culprits).toMatchObject([{ node: node(1), cause: expect.stringMatching(cause) }]);
});

it("a slow pair only warns, and is not run again", async () => {
  const { outcome, told, culprits, cluster } = await run({ floors: { deepepGBps: 50 } });
  expect([outcome, culprits]).toEqual([{ [ID]: "warn" }, []]);
  expect(told).toContain("below the floor of 50 GB/s (set by llmd-gke:gates.floors.deepepGBps)");
  expect(cluster.commands.filter((line) => line.includes("--rendezvous"))).toHaveLength(2);
});

it("gives each GPU a NIC of its own", async () => {
  const { cluster } = await run({});
  const command = cluster.commands.find((line) => line.includes("--rendezvous"));
  expect(new Set(command.match(/NVSHMEM_HCA_LIST=mlx5_\d:1 /g)).size).toBe(8);
});

it("wrong values name the node that always has them", async () => {
  const { culprits } = await run({ nodes: 3, ...changing((text) => text.replace('"wrong":0', '"wrong":3'), node(2)) });
  expect(culprits).toMatchObject([{ node: node(2), cause: expect.stringContaining("wrong values") }]);
});

/** Ends each rank on entering a stage, with these last words. */
const endingAt = (stage, words, code) => (text) =>
  text.replace(new RegExp(`("name":"${stage}"\\})[^]*?(@@ end \\S+) 0`, "g"), `$1\n${words}\n$2 ${code}`);
const raised = (message) => `DEEPEP ${JSON.stringify({ event: "error", message })}`;

it.each([
  ["no deep_ep", endingAt("import", raised("ModuleNotFoundError: No module named 'deep_ep'"), 1), "inconclusive"],
  ["another DeepEP", endingAt("setup", raised("TypeError: unexpected keyword argument"), 1), "inconclusive"],
  ["NVSHMEM's RoCE bug", endingAt("setup", "ibgda.cpp:2234: NULL value Unable to create ah.", 255), "fail"],
  ["kernels that hang", endingAt("exchange", "", 124), "fail"],
])("an image with %s blames no node, and names the key", async (_, change, status) => {
  const result = await run({ nodes: 3, ...changing(change) });
  expect([result.outcome, named(result).filter(Boolean)]).toEqual([{ [ID]: status }, []]);
  expect(result.told).toContain("llmd-gke:images.serving");
});

it("an image with DeepEP 2.5 is told that its DeepEP is too new, not that it needs one", async () => {
  const error = "ImportError: cannot import name 'Buffer' from 'deep_ep' (/opt/venv/deep_ep/__init__.py)";
  const { outcome, told } = await run(changing(endingAt("import", raised(error), 1)));
  expect([outcome, told]).toEqual([{ [ID]: "inconclusive" }, expect.stringContaining("DeepEP 2.0 or older")]);
});

it.each([
  ["no output", () => ""],
  ["output that is cut off", (text) => text.slice(0, -20)],
  ["a rank left out", (text) => text.replace("begin gpu5", "begin other")],
  ["a rank with no log", (text) => text.replace("NIC handler will be GPU.", "")],
  ["a rank with no result", (text) => text.replace(/.*"result".*/, "")],
  ["a garbled figure", (text) => text.replace('"gigabytesPerSecond":', "$&9")],
  ["a rank that was killed", (text) => text.replace("end gpu3 0", "end gpu3 137")],
  ["a rank that never came", endingAt("cuda", "", 124)],
])("%s on one node is inconclusive", async (_, change) => {
  const { outcome, culprits } = await run(changing(change, node(1)));
  expect([outcome, culprits]).toEqual([{ [ID]: "inconclusive" }, []]);
});

it.each([
  ["a4x-maxgpu-4g-metal", /no route between rails.*nvlink-between-nodes/],
  ["a3-highgpu-8g", /has no RDMA/],
])("a pool of %s is told why it is not measured, and gets no pod for it", async (machineType, why) => {
  const { outcome, told, cluster } = await run({ machineType }, ["devices", "deepep"]);
  expect([outcome[ID], cluster.jobs]).toEqual(["warn", []]);
  expect(told).toMatch(why);
});

it.each([
  [{ guide: "wide-ep" }, true],
  [{ guide: "wide-ep", images: { nixlbench: "example.com/nixlbench:1" } }, false],
  [{ guide: "pd-disaggregation" }, false],
])("under %j, whether NIXL's probe is privileged is %s", async (options, privileged) => {
  const { cluster, outcome } = await run(options, ["nixl"]);
  const [{ securityContext }] = cluster.jobs[0].spec.template.spec.containers;
  expect([outcome, securityContext.privileged ?? false]).toEqual([{}, privileged]);
});

it("no other guide has the check", async () => {
  const { checks } = await run({ guide: "pd-disaggregation" }, ["devices", "deepep"]);
  expect(checks.map(({ id }) => id)).not.toContain(ID);
});
