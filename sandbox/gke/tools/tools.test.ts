import { existsSync, readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { createFleet, startPod } from "../in-memory.js";
import { sh, twoPods } from "./tools.fixture.js";

const RECORDED_TOPOLOGY = "../shared/recordings/nvidia-smi-topo/gke-a4-b200-8nic-spaces.txt";
const GIB_IMAGE = "nccl-plugin-gib-diagnostic:v1.1.0";

describe("simulated nodes", () => {
  it.skipIf(!existsSync(RECORDED_TOPOLOGY))(
    "show each GPU as a recorded A4 node does (needs the recordings)",
    async () => {
      const { a } = twoPods({ machineType: "a4-highgpu-8g" });
      // NIC columns are in verbs order, which the sandbox shuffles.
      const rows = (text: string) => text.match(/^GPU\d.*/gm)?.map((row) => row.trim().split(/\s+/).sort());
      expect(rows((await sh(a, "nvidia-smi topo -m")).output)).toEqual(rows(readFileSync(RECORDED_TOPOLOGY, "utf8")));
    },
  );

  it("list every verbs device to a pod that holds one NIC, under numbers that are not the rails'", async () => {
    const fleet = createFleet({ nodes: 1 });
    const [node] = fleet.nodes.values();
    const pod = startPod(fleet, node, {
      image: "dranet-rdma-perftest",
      links: [{ nic: node.nics[3], interfaceName: "gpu3rdma0" }],
    });
    const links = (await sh(pod, "rdma link")).output.trim().split("\n");
    const own = (await sh(pod, "ls /sys/class/net/gpu3rdma0/device/infiniband")).output.trim();
    expect(links).toHaveLength(8);
    expect(links.filter((link) => link.includes("netdev"))).toEqual([
      `link ${own}/1 state ACTIVE physical_state LINK_UP netdev gpu3rdma0`,
    ]);
    expect(own).not.toBe("mlx5_3");
    expect((await sh(pod, "ibv_devinfo | grep hca_id")).output).toBe(`hca_id:\t${own}\n`);
  });

  it("need the driver's folder on the library path under the device plugin", async () => {
    const { a } = twoPods({ gpuSource: "device-plugin" });
    expect((await sh(a, "nvidia-smi -L | wc -l")).output).toBe("8\n");
    expect((await sh(a, "LD_LIBRARY_PATH=/opt nvidia-smi -L")).output).toContain("couldn't find libnvidia-ml.so");
  });
});

describe("simulated NCCL", () => {
  async function allGather(options = {}, flags = "-x LD_LIBRARY_PATH -x NCCL_DEBUG") {
    const { a, b } = twoPods({ image: GIB_IMAGE, ...options });
    await sh(b, "/scripts/container_entry.sh daemon true");
    const launch = `mpirun --allow-run-as-root --host ${a.pod.ip}:8,${b.pod.ip}:8 --mca plm_rsh_args '-p 222' ${flags}`;
    const test = "/third_party/nccl-tests/build/all_gather_perf -b 8G -e 8G";
    const result = await sh(a, `NCCL_DEBUG=INFO LD_LIBRARY_PATH=/usr/local/gib/lib64 ${launch} ${test}`);
    return { ...result, busGBps: Number(/Avg bus bandwidth\s+: (\S+)/.exec(result.output)?.[1]) };
  }

  it("gives the published figure over gIB", async () => {
    const result = await allGather();
    expect(result.busGBps).toBeCloseTo(330, -1);
    expect(result.output).toMatch(/^probe-1:.* Using network gIB$/m);
  });

  it("gives remote ranks only the variables that are forwarded", async () => {
    expect((await allGather({}, "-x NCCL_DEBUG")).output).toMatch(/^probe-1:.* Using network IB$/m);
  });

  it("falls back to sockets in silence, unless the network is forced", async () => {
    const faults = [{ kind: "nccl-socket-fallback", node: 1 }];
    const silent = await allGather({ faults });
    expect(silent.exitCode).toBe(0);
    expect(silent.busGBps).toBeLessThan(10);
    const forced = await allGather({ faults }, "-x LD_LIBRARY_PATH -x NCCL_DEBUG -x NCCL_NET=gIB");
    expect(forced.output.match(/^\S+(?=:\d+:.*network gIB not found)/gm)).toEqual(["probe-1"]);
  });

  it("finds no gIB under a host folder that no installer has filled", async () => {
    const result = await allGather({ hostMounts: { "/usr/local/gib": "/home/kubernetes/bin/gib" } });
    expect(result.output).not.toContain("Using network gIB");
  });
});

describe("simulated nixlbench", () => {
  async function read(faults = []) {
    const { a, b } = twoPods({ image: "example.com/nixlbench:1", faults, env: { UCX_PROTO_INFO: "y" } });
    a.pod.fleet.timeScale = 1;
    const command = `nixlbench --runtime_type ASIO --asio_address ${a.pod.ip} --op_type READ --initiator_seg_type VRAM --target_seg_type VRAM`;
    const [{ output }] = await Promise.all([sh(a, command), sh(b, command)]);
    return { output, largestGBps: Number(/^67108864\s+1\s+(\S+)/m.exec(output)?.[1]) };
  }

  it("reads at one NIC's speed, and crawls when UCX falls back to TCP", async () => {
    const [healthy, fallen] = [await read(), await read([{ kind: "ucx-tcp-fallback", node: 1 }])];
    expect(healthy.largestGBps).toBeGreaterThan(44);
    expect(healthy.output).toMatch(/zero-copy\s+\| rc_mlx5/);
    expect(fallen.largestGBps).toBeLessThan(1);
    expect(fallen.output).toMatch(/software emulation\s+\| tcp\/eth0/);
  });
});
