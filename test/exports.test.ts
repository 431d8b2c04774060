import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { loadStackFile } from "../config/index.js";
import { inPackage } from "../sandbox/package-root.js";
import { provisionScript } from "../dist/stacks/script/index.js";
import { deployment, podTemplate, writeGuide } from "./llm-d-guide.fixture.js";
import { DEMO_STACK } from "./support/sandbox.js";

const root = mkdtempSync(join(tmpdir(), "llmd-gke-exports-"));
afterAll(() => rmSync(root, { recursive: true, force: true }));
const scratch = () => mkdtempSync(join(root, "case-"));
const cli = (cwd, ...args) =>
  spawnSync(process.execPath, [inPackage("dist/cli/main.js"), ...args], { cwd, encoding: "utf8" });
const shellcheck = (input) => spawnSync("shellcheck", ["-"], { input, encoding: "utf8" });
const examples = readdirSync(inPackage("stacks")).filter((name) => /^Pulumi\..+\.yaml$/.test(name));

test.each(examples)("the script for %s passes shellcheck", async (name) => {
  expect(shellcheck(await provisionScript(loadStackFile(inPackage(`stacks/${name}`))))).toMatchObject({
    status: 0,
    stdout: "",
  });
});

test("the script asks nothing of a cluster that it has yet to make", async () => {
  const script = await provisionScript({ ...loadStackFile(DEMO_STACK), gateway: "internal" });
  const [before] = script.split("gcloud container clusters create");
  expect(before).toContain("--purpose=REGIONAL_MANAGED_PROXY");
  expect(before).not.toMatch(/clusters describe|kubectl --context/);
});

test("a hostile value stays text in the script", async () => {
  const dir = scratch();
  const hostile = "a'\"$(touch pwned)`touch pwned`;touch pwned\nEND\ntouch pwned\n#";
  // Past the schema, which refuses most of this: the script must not rely on it.
  const config = { ...loadStackFile(DEMO_STACK), gateway: "internal", inferencePoolManifest: hostile };
  config.draChart.repository = `https://${hostile}`;
  config.images.gib = hostile;
  const script = await provisionScript(config);

  mkdirSync(join(dir, "bin"));
  for (const tool of ["gcloud", "gke-gcloud-auth-plugin", "kubectl", "helm"]) {
    const recorder = `#!/bin/sh\nprintf '%s\\0' "$@" >> arguments\ncase "$*" in *"get crd"*) exit 1;; esac\n`;
    writeFileSync(join(dir, "bin", tool), recorder, { mode: 0o755 });
  }
  execFileSync("bash", ["-c", script], { cwd: dir, env: { PATH: `${dir}/bin:/usr/bin:/bin` } });
  expect(existsSync(join(dir, "pwned"))).toBe(false);
  expect(readFileSync(join(dir, "arguments"), "utf8").split("\0")).toEqual(
    expect.arrayContaining([`--filename=${hostile}`, `--repo=https://${hostile}`]),
  );
});

function patched(stackFile, workloads, ...flags) {
  const dir = scratch();
  writeGuide(dir, workloads);
  expect(cli(dir, "handoff", stackFile, ...flags)).toMatchObject({ status: 0 });
  const built = execFileSync("kubectl", ["kustomize", "llmd-gke-handoff"], { cwd: dir, encoding: "utf8" });
  return parseAllDocuments(built, { version: "1.1" }).map((document) => document.toJS());
}

test("the hand-off merges into a DisaggregatedSet, and keeps what the guide set", () => {
  const role = (name) => ({ name, spec: { leaderWorkerTemplate: { size: 2, workerTemplate: podTemplate(name) } } });
  const set = { apiVersion: "disaggregatedset.x-k8s.io/v1", kind: "DisaggregatedSet", metadata: { name: "pd" } };
  const built = patched(
    DEMO_STACK,
    [{ ...set, spec: { roles: [role("prefill"), role("decode")] } }],
    "--decode-gpus",
    "2",
  );
  expect(built).toMatchObject([{ metadata: { namespace: "llm-d" } }]);
  const [prefill, decode] = built[0].spec.roles.map(({ spec }) => spec.leaderWorkerTemplate.workerTemplate.spec);
  expect(prefill.resourceClaims).toEqual([{ name: "rdma-0", resourceClaimTemplateName: "llmd-gke-gpu-nic" }]);
  expect(decode.resourceClaims).toHaveLength(2);
  const [server] = decode.containers;
  expect(server.securityContext.capabilities.add).toEqual(["SYS_RAWIO", "IPC_LOCK"]);
  expect(Object.fromEntries(server.env.map(({ name, value }) => [name, value]))).toMatchObject({
    KEPT: "yes",
    UCX_IB_PCI_RELAXED_ORDERING: "y",
    NCCL_NET_PLUGIN: "",
  });
});

test("on A4X Max the hand-off keeps prefill and decode apart, and takes GPUs from the device plugin", () => {
  const stackFile = inPackage("stacks/Pulumi.a4x.yaml");
  const [pool] = Object.entries(loadStackFile(stackFile).pools).find(([, { machineType }]) =>
    machineType.includes("metal"),
  );
  const { spec } = patched(stackFile, [deployment("prefill")], "--pool", pool)[0].spec.template;
  expect(spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution).toEqual([
    { topologyKey: "kubernetes.io/hostname", labelSelector: { matchLabels: { "llm-d.ai/role": "decode" } } },
  ]);
  expect(Number(spec.containers[0].resources.limits["nvidia.com/gpu"])).toBe(1);
  expect(spec.tolerations.map(({ key }) => key)).toContain("kubernetes.io/arch");
});

test("a second hand-off keeps a file that the user has changed, unless forced", () => {
  const dir = scratch();
  const overlay = join(dir, "llmd-gke-handoff/kustomization.yaml");
  cli(dir, "handoff", DEMO_STACK);
  writeFileSync(overlay, "mine");
  expect(cli(dir, "handoff", DEMO_STACK)).toMatchObject({ status: 2, stderr: expect.stringContaining("--force") });
  expect(readFileSync(overlay, "utf8")).toBe("mine");
  expect(cli(dir, "handoff", DEMO_STACK, "--force").status).toBe(0);
  expect(readFileSync(overlay, "utf8")).toContain("component");
});
