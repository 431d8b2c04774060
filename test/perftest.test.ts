import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { inspectionCommand } from "../benchmarks/inspection.js";
import {
  HOST_CONTROL,
  HOST_PAIR_TESTS,
  isBandwidth,
  PAIR_TESTS,
  perftestCommand,
  perftestPort,
} from "../benchmarks/perftest/command.js";
import { parsePerftestFeatures, perftestFeaturesCommand } from "../benchmarks/perftest/features.js";
import { readPair } from "../benchmarks/perftest/pair.js";
import { rdmaDiscoveryCommand } from "../benchmarks/rdma/command.js";
import { LINK_ERROR_COUNTERS, parseRdmaDiscovery, wereRead } from "../benchmarks/rdma/parse.js";
import { recognise } from "../benchmarks/recognise.js";
import { readSections, shellLine } from "../benchmarks/script.js";
import { explainFailure } from "../benchmarks/signatures.js";
import { bootGuest } from "./support/softroce.js";

// Device numbers and rails differ on purpose. Rail 0 has only IPv6, as on A4X Max, and rail 5 is down.
const NETWORK = `
nic() { ip link add $1 type dummy; ip link set $1 mtu 8896 up; ip address add $2 dev $1; rdma link add $3 type rxe netdev $1; }
nic gpu3rdma0 192.168.4.7/24 rxe0
nic gpu0rdma0 fd00:1::7/64 rxe1
nic gpu5rdma0 192.168.6.7/24 rxe2
ip link set gpu5rdma0 down
`;

// A pod: a second network namespace with its own /sys, and the host's beside it. Soft-RoCE drops a device whose interface
// changes namespace, so the pod gets an interface of the same name, and the packets still leave through the host's.
const POD = `
mkdir -p /host/sys
unshare -n -m sh -c '
  mount --bind /sys /host/sys && mount -o remount,bind,ro /host/sys && mount -t sysfs sysfs /sys
  ip link set lo up; ip link add gpu3rdma0 type dummy; ip link set gpu3rdma0 mtu 8896 up
  echo $$ > /tmp/pod; exec sleep 400' > /dev/null 2>&1 &
until [ -s /tmp/pod ]; do sleep 0.1; done
`;

describe("real perftest over Soft-RoCE", () => {
  let guest;
  let discovery;
  let attempt = 0;
  const onRail = (rail) => discovery.nics.find((nic) => nic.rail === rail);

  /** The clients' exec starts first, so they have to wait for their servers. */
  async function runRound(pairs, options, retries = 4) {
    const { exec = guest.exec } = options;
    // On a loaded machine the emulated NIC may finish no 64 KiB message in the time, and perftest then reports 0 Gb/s.
    const tests = options.tests.map((test) => (isBandwidth(test) ? { ...test, bytes: 4096 } : test));
    const settings = { seconds: 2, connectSeconds: 30, ...options, tests };
    const round = attempt++;
    const jobs = (end, extra) =>
      pairs.map((pair, slot) => ({ ...pair[end], id: `pair${slot}`, port: perftestPort(slot, round), ...extra }));
    const outputs = await Promise.all([
      exec(perftestCommand(jobs("client", { server: "127.0.0.1" }), settings)),
      sleep(options.serverDelayMs ?? 0).then(() => exec(perftestCommand(jobs("server"), settings))),
    ]);
    // perftest times itself by the CPU's cycle counter, and gives up when an emulated one runs unevenly.
    if (retries > 0 && outputs.join().includes("Correlation coefficient")) return runRound(pairs, options, retries - 1);
    const [clients, servers] = outputs.map(readSections);
    return pairs.map((_, slot) =>
      readPair({ id: `pair${slot}`, sections: clients }, { id: `pair${slot}`, sections: servers }, settings.tests),
    );
  }

  beforeAll(async () => {
    guest = await bootGuest();
    expect(await guest.shell(NETWORK)).toBe("");
    discovery = parseRdmaDiscovery(await guest.exec(rdmaDiscoveryCommand(300)));
  });
  afterAll(() => guest?.close());

  it("finds each interface's device, routable GID, MTU and state", () => {
    expect(discovery.nics).toMatchObject([
      {
        rail: 0,
        device: "rxe1",
        state: "ACTIVE",
        mtu: 8896,
        gidIndex: 1,
        address: "fd00:0001:0000:0000:0000:0000:0000:0007",
      },
      { rail: 3, device: "rxe0", state: "ACTIVE", mtu: 8896, gidIndex: 1, address: "192.168.4.7" },
      { rail: 5, device: "rxe2", state: "DOWN" },
    ]);
    expect(discovery.ipcLock).toBe(true);
  });

  it("reads the real rdma link", async () => {
    expect(recognise(await guest.shell("rdma link")).summary).toMatchObject({ devices: 3, downPorts: ["rxe2/1"] });
  });

  it("measures write, read, latency and send, with a client that starts before its server", async () => {
    const tests = [...HOST_PAIR_TESTS, { name: "send", tool: "ib_send_bw", memory: "host" }];
    let printed;
    const exec = async (argv) => (printed = await guest.exec(argv));
    const options = { tests, exec, serverDelayMs: 1500, counters: true };
    const [outcome] = await runRound([{ client: onRail(3), server: onRail(3) }], options);
    expect(outcome.problem).toBeUndefined();
    for (const name of ["write", "read", "send"]) expect(outcome.tests[name].gbps).toBeGreaterThan(0);
    expect(outcome.tests.latency.latencyMicroseconds).toBeGreaterThan(0);

    expect(parseRdmaDiscovery(printed).nics[1].counters.sent_pkts).toBeGreaterThan(onRail(3).counters.sent_pkts);
    expect(printed).toContain("GID index");
    expect(printed).not.toMatch(/ address: LID|GID: /);
  });

  it("from a pod's namespace, finds no counters in its own /sys, and reads the host's as they move", async () => {
    expect(await guest.shell(POD)).toBe("");
    const exec = (argv) => guest.shell(`nsenter -n -m -t $(cat /tmp/pod) ${shellLine(argv)}`);
    const look = () => exec(inspectionCommand(true, { counters: true, gpu: ["topology"] }, 300));
    const first = await look();
    expect(first).not.toMatch(/^\/sys\/.*counters\//m);
    const { nics } = parseRdmaDiscovery(first);
    expect(nics).toMatchObject([{ rail: 3, device: "rxe0", gidIndex: 1, mtu: 8896 }]);

    const [outcome] = await runRound([{ client: nics[0], server: nics[0] }], { tests: HOST_CONTROL, exec });
    expect(outcome.problem).toBeUndefined();
    const [before, after] = [nics[0].counters, parseRdmaDiscovery(await look()).nics[0].counters];
    expect(after.sent_pkts).toBeGreaterThan(before.sent_pkts);
    expect(wereRead(before, after, LINK_ERROR_COUNTERS)).toBe(true);
  });

  it("learns from perftest's own help that it has no CUDA", async () => {
    const features = parsePerftestFeatures(await guest.exec(perftestFeaturesCommand()));
    expect(features).toEqual({ gpuMemory: false, dataDirect: false });
  });

  it("blames no NIC when libibverbs cannot load its provider", async () => {
    const hidden = 'mount -t tmpfs none /etc/libibverbs.d; exec "$@"';
    const exec = (argv) => guest.exec(["unshare", "-m", "sh", "-c", hidden, "sh", ...argv]);
    const [outcome] = await runRound([{ client: onRail(3), server: onRail(3) }], { tests: HOST_CONTROL, exec });
    expect(outcome).toMatchObject({
      status: "inconclusive",
      problem: { output: expect.stringContaining("Did not detect") },
    });
  });

  it("keeps a good pair apart from one with a wrong GID in the same exec", async () => {
    const wrong = { ...onRail(3), gidIndex: 7 };
    const pairs = [
      { client: onRail(0), server: onRail(0) },
      { client: wrong, server: wrong },
    ];
    const [good, bad] = await runRound(pairs, { tests: HOST_CONTROL });
    expect(good.problem).toBeUndefined();
    expect(bad).toMatchObject({ status: "failed", problem: { reason: expect.stringContaining("RTR") } });
    expect(explainFailure(bad.problem.output)[0].id).toBe("qp-not-connected");
  });

  it("names the end whose port is down, and gives up on it in time", async () => {
    const [outcome] = await runRound([{ client: onRail(3), server: onRail(5) }], {
      tests: HOST_PAIR_TESTS,
      connectSeconds: 1,
    });
    expect(outcome).toMatchObject({
      status: "failed",
      problem: { end: "server", reason: expect.stringContaining("port 1 is down") },
    });
  });

  it("is inconclusive, not failed, when perftest was built without CUDA", async () => {
    const end = { ...onRail(3), gpu: 0 };
    const [outcome] = await runRound([{ client: end, server: end }], { tests: PAIR_TESTS });
    expect(outcome.status).toBe("inconclusive");
    expect(explainFailure(outcome.problem.output)[0].id).toBe("perftest-without-cuda");
  });
});
