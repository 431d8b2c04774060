import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { DEMO_STACK, openSandbox, succeeded } from "./support/sandbox.js";

// One stack's life, in order. The file is the user's own copy, and they are logged in to a relative folder.
let box, home, file;
const env = { PULUMI_BACKEND_URL: undefined };
const original = readFileSync(DEMO_STACK, "utf8");

beforeAll(async () => {
  box = await openSandbox({ faults: ["reservation-full"] });
  home = join(box.dir, "user");
  mkdirSync(join(home, "state"), { recursive: true });
  file = join(home, "Pulumi.mine.yaml");
  writeFileSync(file, original);
  succeeded(await box.run("pulumi", ["login", "file://./state"], { cwd: home, env }));
});
afterAll(() => box?.close());

const cli = (...args) => box.run("llmd-gke", args, { cwd: home, env });

/** Runs the body of an async function in a new process, and gives what it returns or throws. */
async function library(body) {
  const source = `import * as gke from "llmd-gke/automation";
    const file = ${JSON.stringify(file)};
    const result = await (async () => { ${body} })().catch((error) => ({ ...error, message: error.message }));
    console.log(JSON.stringify(result));`;
  return JSON.parse(succeeded(await box.run("node", ["--input-type=module", "-e", source], { cwd: home, env })).stdout);
}

it("throws preflight's findings, and a preview of a new stack writes no state", async () => {
  const error = await library("return gke.preview({ file })");
  expect(error).toMatchObject({ name: "PreflightError", message: expect.stringContaining("h200-block") });
  expect(existsSync(join(home, "state/.pulumi/stacks/llmd-gke/mine.json"))).toBe(false);
  await box.setFaults(["slow-nic:1:3"]);
});

it("lists what up would do, and does nothing without an answer", async () => {
  const { code, stderr } = await cli("up");
  expect(code).toBe(2);
  expect(stderr).toMatch(/h200: create, none -> 2 x a3-ultragpu-8g[^]*GPUs: 0 now, 16 after[^]*--yes/);
  expect(box.status().resources).toEqual([]);
});

it("cancels an update, and keeps what was made in the state", async () => {
  const { error, resources } = await library(`const cancel = new AbortController();
    const onEvent = ({ state, change }) => state === "done" && change.type.endsWith(":Network") && cancel.abort();
    const error = await gke.up({ file, onEvent, signal: cancel.signal }).catch(({ name }) => name);
    return { error, resources: (await gke.status({ file })).resources };`);
  expect(error).toBe("CancelledError");
  expect(resources.filter(({ type }) => type.startsWith("gcp:"))).toHaveLength(box.status().resources.length);
  expect(box.status().resources.map(({ name }) => name)).toContain("pd-h200-net");
  expect(box.status().probes).toBe(0);
});

it("throws a failed gate's report, and still has outputs", async () => {
  const { error, outputs } = await library(`const error = await gke.up({ file }).catch((error) => ({ ...error }));
    return { error, outputs: await gke.outputs({ file }) };`);
  expect(error).toMatchObject({ name: "GateError", report: { verdict: "not-ready" } });
  expect(error.report.culprits).toMatchObject([{ node: "gke-pd-h200-h200-1", rail: 3 }]);
  expect(outputs).toMatchObject({ ready: false, kubeconfig: expect.stringContaining("gke-gcloud-auth-plugin") });
});

it("is ready once the fault is gone, and never writes to the stack file", async () => {
  await box.setFaults([]);
  const result = JSON.parse(succeeded(await cli("up", "--yes", "--json", "--out", "evidence")).stdout);
  expect(result).toMatchObject({ ready: true, report: { evidence: join(home, "evidence") } });
  expect(readFileSync(file, "utf8")).toBe(original);
});

it("takes the same settings as an object: refresh, an empty preview and a check", async () => {
  const { review, report } = await library(`const stack = { stack: "mine", config: {
      project: "acme-ml", region: "us-south1", path: "dra", cluster: { name: "pd-h200" },
      pools: { h200: { machineType: "a3-ultragpu-8g", zone: "us-south1-b", nodes: 2, capacity: "reservation", reservation: "h200-block" } },
    } };
    await gke.refresh(stack);
    return { review: (await gke.preview(stack)).review, report: await gke.check(stack) };`);
  expect(review).toMatchObject({ outcome: "complete", resources: [], gates: [], gpus: { before: 16, after: 16 } });
  expect(report).toMatchObject({ verdict: "ready", coverage: { nics: { measured: 16, total: 16 } } });
});

it("names running model servers before a destroy, which a broken stack file does not stop", async () => {
  const pod = ["decode", "--image=vllm/vllm-openai:v0.11.0", "--labels=llm-d.ai/role=decode", "--namespace=llm-d"];
  succeeded(await box.kubectl("run", ...pod, "--command", "--", "sleep", "3600"));
  succeeded(await box.kubectl("wait", "--for=jsonpath={.status.phase}=Running", "pod/decode", "--namespace=llm-d"));
  writeFileSync(file, original.replace("nodes: 2", "nodes: many"));

  const asked = await cli("destroy");
  expect([asked.code, asked.stderr]).toEqual([2, expect.stringMatching(/still running: 1\n {2}llm-d\/decode on /)]);
  expect(box.status().resources).not.toEqual([]);

  succeeded(await cli("destroy", "--yes"));
  expect(box.status().resources).toEqual([]);
  expect(JSON.parse(succeeded(await cli("status", "--json")).stdout)).toMatchObject({ ready: false, resources: [] });
});

it("says so when there is no such stack", async () => {
  const { code, stderr } = await cli("destroy", "--stack", "other", "--yes");
  expect([code, stderr]).toEqual([2, expect.stringContaining("no stack named other")]);
});
