import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import { startControlPlane } from "../sandbox/control-plane/processes.js";
import { Faults } from "../sandbox/faults.js";
import { startChartMirror, startGke } from "../sandbox/gke/index.js";
import { findTools, toolPath } from "../sandbox/toolchain/find.js";
import { connect } from "../validation/cluster/connect.js";
import { succeeded } from "./support/sandbox.js";

// The sandbox proves something only if it withholds what GKE would. These tests set it up wrongly, and then rightly.

const DRANET = { "cloud.google.com/gke-networking-dra-driver": "true" };
const GPU_DRA = { "gke-no-default-nvidia-gpu-device-plugin": "true", "nvidia.com/gpu.present": "true" };
const AUTO = { acceleratorNetworkProfile: "auto" };
const HOST_NVIDIA = "/home/kubernetes/bin/nvidia";
const SOON = { timeout: 90_000, interval: 300 };

function pool(name, machineType, gpuDriverVersion, labels = {}, networkConfig = {}) {
  const accelerators = [
    { acceleratorType: "any", acceleratorCount: 8, gpuDriverInstallationConfig: { gpuDriverVersion } },
  ];
  return {
    name,
    runningNodes: 1,
    locations: ["us-south1-b"],
    config: { machineType, labels, accelerators },
    networkConfig,
  };
}

const CLUSTER = {
  name: "c",
  location: "us-south1",
  currentMasterVersion: "1.35.5-gke.1160000",
  networkConfig: { datapathProvider: "ADVANCED_DATAPATH", enableMultiNetworking: true },
  subnets: [{ network: "roce", name: "rail-0", ipCidrRange: "192.168.1.0/24", mtu: 8896, rdma: true }],
  nodePools: [
    pool("dra", "a3-ultragpu-8g", "INSTALLATION_DISABLED", { ...DRANET, ...GPU_DRA }, AUTO),
    pool("max", "a4x-maxgpu-4g-metal", "LATEST", DRANET, AUTO),
    pool(
      "multi",
      "a3-ultragpu-8g",
      "LATEST",
      {},
      { additionalNodeNetworkConfigs: [{ network: "roce", subnetwork: "rail-0" }] },
    ),
  ],
};

let dir, tools, plane, gke, mirror;

beforeAll(async () => {
  dir = mkdtempSync(join(tmpdir(), "gke-"));
  tools = await findTools();
  plane = await startControlPlane({ dir, tools });
  gke = await startGke({ kubeconfig: plane.kubeconfig, faults: new Faults("dra") });
  mirror = await startChartMirror();
  await gke.apply(CLUSTER);
  await vi.waitFor(() => get("serviceaccount default"), SOON);
});

afterAll(async () => {
  await gke?.close();
  await mirror?.close();
  await plane?.stop();
  rmSync(dir, { recursive: true, force: true });
});

function run(tool, args: string[], input = ""): Promise<{ code: number; stdout: string; stderr: string }> {
  return new Promise((resolve) => {
    const env = { HOME: dir, KUBECONFIG: plane.kubeconfig };
    const child = execFile(toolPath(tools, tool), args, { env }, (error, stdout, stderr) =>
      resolve({ code: Number(error?.code ?? 0), stdout, stderr }),
    );
    child.stdin.on("error", () => {}).end(input);
  });
}

const kubectl = (line: string, input?: string) => run("kubectl", line.split(" "), input);
const get = async (what: string) => JSON.parse(succeeded(await kubectl(`get ${what} -o json`)).stdout);
const apply = (object) => kubectl("apply -f -", JSON.stringify(object));
const phaseOf = async (name: string) => (await get(`pod ${name}`)).status.phase;

async function devices(node: string, driver: string) {
  const { items } = await get(`resourceslices --field-selector spec.nodeName=gke-c-${node}-0,spec.driver=${driver}`);
  return items.flatMap((slice) => slice.spec.devices);
}

function pod(name: string, node: string, container = {}, spec = {}, metadata = {}) {
  const nodeSelector = { "cloud.google.com/gke-nodepool": node };
  const containers = [{ name: "main", image: "busybox", ...container }];
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name, ...metadata },
    spec: { nodeSelector, containers, restartPolicy: "Never", ...spec },
  };
}

describe("DRA", () => {
  const chart = (...values: string[]) => {
    const source = ["nvidia-dra-driver-gpu", "--repo", mirror.url, "--version", "25.8.0"];
    const settings = [...values, "resources.computeDomains.enabled=false"].flatMap((value) => ["--set", value]);
    return run("helm", ["upgrade", "--install", "dra", ...source, "-n", "nvidia", "--create-namespace", ...settings]);
  };

  it("publishes GPUs only with the chart's override, a quota or no priority, a driver and its root", async () => {
    expect((await chart()).stderr).toContain("gpuResourcesEnabledOverride");

    succeeded(await chart("gpuResourcesEnabledOverride=true"));
    await expect
      .poll(async () => (await kubectl("get events -n nvidia")).stdout, SOON)
      .toContain("insufficient quota to match these scopes");

    const unprivileged = ["gpuResourcesEnabledOverride=true", "kubeletPlugin.priorityClassName="];
    const complaint = async () =>
      (await kubectl("logs -n nvidia daemonset/nvidia-dra-driver-gpu-kubelet-plugin -c init-container")).stdout;
    succeeded(await chart(...unprivileged));
    await expect.poll(complaint, SOON).toContain("currently set to '/'");
    succeeded(await chart(...unprivileged, `nvidiaDriverRoot=${HOST_NVIDIA}/`));
    await expect.poll(complaint, SOON).toContain(`currently set to '${HOST_NVIDIA}'`);
    expect(await devices("dra", "gpu.nvidia.com")).toEqual([]);

    const installer = {
      name: "install",
      image: "cos-nvidia-installer:fixed",
      command: ["/cos-gpu-installer", "install", "--version=570.172.08"],
      securityContext: { privileged: true },
      volumeMounts: [{ name: "nvidia", mountPath: "/usr/local/nvidia" }],
    };
    succeeded(
      await apply(
        pod(
          "driver",
          "dra",
          {},
          { initContainers: [installer], volumes: [{ name: "nvidia", hostPath: { path: HOST_NVIDIA } }] },
        ),
      ),
    );
    await expect.poll(() => devices("dra", "gpu.nvidia.com"), SOON).toHaveLength(8);
    expect((await devices("dra", "gpu.nvidia.com"))[0].attributes.driverVersion).toEqual({ version: "570.172.8" });
    const cluster = connect({ kubeconfigPath: plane.kubeconfig });
    const heads = await cluster.list("ResourceSlice", {
      fieldSelector: "spec.driver=gpu.nvidia.com",
      metadataOnly: true,
    });
    cluster.close();
    expect(heads.map(({ metadata, spec }) => [Boolean(metadata.uid && metadata.resourceVersion), spec])).toEqual([
      [true, undefined],
    ]);
    expect((await get("node gke-c-dra-0")).status.allocatable).not.toHaveProperty(["nvidia.com/gpu"]);
  });

  it("publishes NICs only on labelled pools, with the second host NIC, and on A4X Max only beside asapd-lite", async () => {
    const rdma = async (node) =>
      (await devices(node, "dra.net")).map(({ attributes }) => attributes["dra.net/rdma"].bool);
    expect(await rdma("dra")).toEqual([false, ...Array(8).fill(true)]);
    expect(await rdma("multi")).toEqual([]);
    expect(await rdma("max")).toEqual([false]);
    succeeded(await apply(pod("asapd", "max", { image: "mirror.example/asapd-lite:v0.0.8" })));
    await expect.poll(() => rdma("max"), SOON).toHaveLength(9);
  });
});

describe("multi-networking", () => {
  const group = "networking.gke.io";
  const params = (vpcSubnet) => ({
    apiVersion: `${group}/v1`,
    kind: "GKENetworkParamSet",
    metadata: { name: "rdma-0" },
    spec: { vpc: "roce", vpcSubnet, deviceMode: "RDMA" },
  });

  it("holds an annotated pod back until its Network is ready, and then gives it the NIC", async () => {
    const parametersRef = { group, kind: "GKENetworkParamSet", name: "rdma-0" };
    const interfaces = [
      { interfaceName: "eth0", network: "default" },
      { interfaceName: "eth2", network: "rdma-0" },
    ];
    const annotations = { [`${group}/default-interface`]: "eth0", [`${group}/interfaces`]: JSON.stringify(interfaces) };
    succeeded(await apply(params("misspelt")));
    succeeded(
      await apply({
        apiVersion: `${group}/v1`,
        kind: "Network",
        metadata: { name: "rdma-0" },
        spec: { type: "Device", parametersRef },
      }),
    );
    const resources = { limits: { [`${group}.networks/rdma-0`]: 0 } };
    succeeded(await apply(pod("annotated", "multi", { resources }, {}, { annotations })));
    await expect
      .poll(async () => (await get("gkenetworkparamset rdma-0")).status?.conditions[0].reason, SOON)
      .toBe("SubnetNotFound");
    await expect
      .poll(async () => (await get("pod annotated")).status.conditions?.[0].message, SOON)
      .toContain(`Insufficient ${group}.networks/rdma-0.IP`);

    succeeded(await apply(params("rail-0")));
    await expect.poll(() => phaseOf("annotated"), SOON).toBe("Running");
    expect((await kubectl("exec annotated -- ls /sys/class/net")).stdout).toBe("eth0\neth2\nlo\n");
  });

  it("asks for the plain network too, which an A3 Ultra node lacks, unless the pod names it", async () => {
    const { annotations } = (await get("pod annotated")).metadata;
    succeeded(await apply(pod("plain", "multi", {}, {}, { annotations })));
    await expect
      .poll(async () => (await get("pod plain")).status.conditions?.[0].message, SOON)
      .toMatch(/Insufficient networking\.gke\.io\.networks\/rdma-0[,.] /);
  });
});

describe("the Gateway API", () => {
  it("appears when it is turned on, with InferencePool only from the version that builds it in", async () => {
    const has = async (what) => (await kubectl(`get ${what}`)).code === 0;
    const networkConfig = { ...CLUSTER.networkConfig, gatewayApiConfig: { channel: "CHANNEL_STANDARD" } };
    expect(await has("crd gatewayclasses.gateway.networking.k8s.io")).toBe(false);
    await gke.apply({ ...CLUSTER, networkConfig, currentMasterVersion: "1.34.0-gke.1625999" });
    expect(await has("gatewayclass gke-l7-rilb")).toBe(true);
    expect(await has("crd inferencepools.inference.networking.k8s.io")).toBe(false);
    await gke.apply({ ...CLUSTER, networkConfig });
    expect(await has("crd inferencepools.inference.networking.k8s.io")).toBe(true);
  });
});

describe("the kubelet", () => {
  it("ends pods by their commands and deadlines, and refuses an image of another architecture", async () => {
    const items = [
      pod("exits", "multi", {
        command: ["sh", "-c", "echo $(GREETING); exit 3"],
        env: [{ name: "GREETING", value: "hello" }],
      }),
      pod("expires", "multi", { command: ["sleep", "1000"] }, { activeDeadlineSeconds: 1 }),
      pod("foreign", "max", { image: "ghcr.io/llm-d/llm-d-rdma-tools-dev:latest" }),
    ];
    succeeded(await apply({ apiVersion: "v1", kind: "List", items }));
    const findState = async (name) => (await get(`pod ${name}`)).status.containerStatuses?.[0].state;
    await expect.poll(() => findState("exits"), SOON).toMatchObject({ terminated: { exitCode: 3 } });
    expect((await kubectl("logs exits")).stdout).toBe("hello\n");
    await expect
      .poll(async () => (await get("pod expires")).status, SOON)
      .toMatchObject({ phase: "Failed", reason: "DeadlineExceeded" });
    await expect
      .poll(async () => (await findState("foreign"))?.waiting.message, SOON)
      .toContain("no match for platform");
  });

  it("serves exec with input and exit codes, counts probes, and loses pods with their node", async () => {
    succeeded(
      await apply(
        pod("tools", "multi", {
          image: "ghcr.io/llm-d/llm-d-rdma-tools-dev",
          resources: { limits: { "nvidia.com/gpu": 2 } },
        }),
      ),
    );
    await expect.poll(() => phaseOf("tools"), SOON).toBe("Running");
    expect(await kubectl("exec -i tools -- sh", "nvidia-smi -L | wc -l; exit 4")).toMatchObject({
      code: 4,
      stdout: "2\n",
    });
    expect(gke.probes()).toBe(1);
    expect((await kubectl("exec tools -- ibv_devinfo")).stderr).toContain("executable file not found");

    const { bootID } = (await get("node gke-c-multi-0")).status.nodeInfo;
    await gke.replaceNode("gke-c-multi-0");
    expect((await get("node gke-c-multi-0")).status.nodeInfo.bootID).not.toBe(bootID);
    expect((await kubectl("get pod tools")).stderr).toContain("NotFound");
  });
});
