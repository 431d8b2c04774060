import { readFileSync, writeFileSync } from "node:fs";
import { afterAll, afterEach, beforeAll, expect, it } from "vitest";
import { connectMcp } from "./mcp.fixture.js";
import { openSandbox } from "./support/sandbox.js";

// One cluster's life: an agent builds it, pull requests against it are reviewed, and the agent destroys it.
let box, mcp, file, applied;

const l4 = { machineType: "g2-standard-24", zone: "us-south1-b", nodes: 2, capacity: "on-demand" };
const connect = (...flags) => connectMcp({ flags, env: box.env, cwd: box.dir });
const cloudResources = async () => (await box.status()).resources;

beforeAll(async () => {
  box = await openSandbox({ edit: (config) => (config["llmd-gke:pools"].l4 = l4) });
  file = box.stackFile;
  applied = readFileSync(file);
  mcp = await connect("--allow-up", "--allow-destroy");
});

afterEach(() => writeFileSync(file, applied));

afterAll(async () => {
  await mcp?.client.close();
  await box?.close();
});

it("an agent cannot spend or delete without the flags, even with a digest", async () => {
  const plain = await connect();
  try {
    const { digest } = await plain.call("dry_run", { file });
    await expect(plain.call("run_start", { action: "up", file, digest })).rejects.toThrow("--allow-up");
    await expect(plain.call("run_start", { action: "destroy", file, digest })).rejects.toThrow("--allow-destroy");
  } finally {
    await plain.client.close();
  }
  expect(await cloudResources()).toEqual([]);
});

it("an agent builds the cluster with the digest of the plan that it was shown, and no other", async () => {
  const { digest, resources } = await mcp.call("dry_run", { file });
  expect(resources.map(({ type }) => type)).toContain("gcp:container/nodePool:NodePool");
  const start = (input) => mcp.call("run_start", { action: "up", file, ...input });
  await expect(start({})).rejects.toThrow("needs the digest");
  await expect(start({ digest: "sha256:0" })).rejects.toThrow("no such plan");
  await expect(start({ digest, action: "destroy" })).rejects.toThrow("is for up");
  writeFileSync(file, `${applied}`.replace("nodes: 2", "nodes: 20"));
  await expect(start({ digest })).rejects.toThrow("has changed");
  expect(await cloudResources()).toEqual([]);

  writeFileSync(file, applied);
  const run = await mcp.finish(await start({ digest }));
  expect(run, (await mcp.call("run_logs", { id: run.id })).text).toMatchObject({
    state: "succeeded",
    result: { report: { verdict: "ready", simulated: true } },
  });
  await expect(start({ digest })).rejects.toThrow("has been used");
});

it("a review passes a change that grows, adds and rolls pools, and says which gates rerun", async () => {
  box.editStack(({ "llmd-gke:pools": pools }) => {
    pools.h200.nodes = 3;
    pools.l4.diskSizeGb = 300;
    pools.spare = { ...l4, nodes: 1 };
  });
  const { code, stdout, stderr } = await box.cli("preview", file, "--markdown");
  expect(code, stdout + stderr).toBe(0);
  expect(stdout).toMatch(/^## ⚠️ This change recreates running nodes/);
  expect(stdout).toContain("**GPUs:** 20 → 30 (+10)");
  expect(stdout).toContain("| h200 | resized | 2 × a3-ultragpu-8g | 3 × a3-ultragpu-8g |");
  expect(stdout).toMatch(/\| l4 \| \*\*rolled.*diskSizeGb/);
  expect(stdout).toContain("| spare | created | none |");
  expect(stdout).toMatch(/^- .*h200.* reruns$/m);
  expect(stdout).toMatch(/^- .*l4.* reruns$/m);
  expect(stdout).toMatch(/^- .*spare.* runs for the first time$/m);
});

it("a review fails a change that the guard refuses, and still says what would be lost", async () => {
  box.editStack(({ "llmd-gke:pools": pools }) => {
    Object.assign(pools.h200, { capacity: "spot", reservation: undefined });
    delete pools.l4;
  });
  const { code, stdout } = await box.cli("preview", file, "--markdown");
  expect(code).toBe(1);
  expect(stdout).toMatch(/^## ⛔ Refused: this change gives up 4 GPU nodes/);
  expect(stdout).toContain("| h200 | **replaced**, **gives up 2 nodes** |");
  expect(stdout).toContain("| l4 | **removed**, **gives up 2 nodes** |");
  expect(stdout).toContain("**GPUs:** 20 → 16 (−4)");
});

it("a review fails a replacement that the file allows, and an offline plan cannot apply it", async () => {
  box.editStack((config) => {
    config["llmd-gke:expendable"] = ["pools.l4"];
    config["llmd-gke:pools"].l4.capacity = "spot";
  });
  const { exitCode, result } = await mcp.run({ action: "preview", file });
  expect([exitCode, result.review]).toMatchObject([1, { outcome: "complete", losesGpus: true }]);
  expect(result.review.pools).toMatchObject([{ action: "same" }, { name: "l4", action: "replace", nodesLost: 2 }]);
  expect(result.review.gates.filter(({ name }) => !name.includes("l4"))).toEqual([]);
  expect(result.digest).toMatch(/^sha256:/);

  const { digest } = await mcp.call("dry_run", { file });
  const run = await mcp.run({ action: "up", file, digest });
  expect(run.state).toBe("failed");
  expect(run.result.errors[0].message).toContain("the plan did not show this: 2 of pool l4's nodes given up");
});

it("an agent destroys the cluster with the digest of what stands", async () => {
  const { digest, pools } = await mcp.call("dry_run", { file, action: "destroy" });
  expect(pools.map(({ name }) => name).sort()).toEqual(["h200", "l4"]);
  expect(await mcp.run({ action: "destroy", file, digest })).toMatchObject({ state: "succeeded" });
  expect(await cloudResources()).toEqual([]);
});
