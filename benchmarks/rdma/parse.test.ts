import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { cutOff, SEEDED } from "../damage.fixture.js";
import { framed } from "../outputs.fixture.js";
import { bytesMoved, LINK_ERROR_COUNTERS, parseRdmaDiscovery, risenCounters } from "./parse.js";

const gid = (device, index, address, type, ndev) =>
  Object.entries({ gids: address, "gid_attrs/types": type, "gid_attrs/ndevs": ndev }).map(
    ([folder, content]) => `/sys/class/infiniband/${device}/ports/1/${folder}/${index}:${content}`,
  );

const A4X_MAX_POD = framed(
  "rdma",
  [
    "/sys/class/infiniband/mlx5_0/ports/1/state:4: ACTIVE",
    ...gid("mlx5_0", 3, "fd36:0000:0000:0001:0000:0000:0000:0001", "RoCE v2", "gpu0rdma0"),
    "/sys/class/infiniband/mlx5_6/ports/1/state:4: ACTIVE",
    ...gid("mlx5_6", 3, "fd36:0000:0000:0004:0000:0000:0000:0001", "RoCE v2", "gpu1rdma1"),
    ...gid("mlx5_6", 4, "fd36:0000:0000:0004:0000:0000:0000:0002", "IB/RoCE v1", "gpu1ipvlan1"),
    ...gid("mlx5_6", 5, "fd36:0000:0000:0004:0000:0000:0000:0002", "RoCE v2", "gpu1ipvlan1"),
    ...gid("mlx5_6", 1, "fe80:0000:0000:0000:0000:0000:0000:0002", "RoCE v2", "gpu1ipvlan1"),
    "/sys/class/infiniband/mlx5_6/device:/sys/devices/pci0002:00/0002:00:00.0/0002:03:00.1",
    "/sys/class/net/gpu1ipvlan1/mtu:8896",
    "memlock:8192",
    "CapEff:\t00000000a80425fb",
  ].join("\n"),
);

describe("RDMA discovery", () => {
  it("picks the pod's own NIC and GID among the host's", () => {
    const { nics, ports, ipcLock } = parseRdmaDiscovery(A4X_MAX_POD);
    expect(ports).toHaveLength(2);
    expect(nics).toMatchObject([
      { device: "mlx5_6", rail: 3, gidIndex: 5, mtu: 8896, pcieRoot: "pci0002:00", pciAddress: "0002:03:00.1" },
    ]);
    expect(ipcLock).toBe(false);
  });

  it("gives nothing when cut off", async () => {
    await fc.assert(
      fc.property(cutOff(A4X_MAX_POD), (cut) => parseRdmaDiscovery(cut) === undefined),
      SEEDED,
    );
  });

  it("reports only counters that rose", () => {
    const [before, after] = [
      { link_downed: 2, symbol_error: 7, port_xmit_data: 1 },
      { link_downed: 3, symbol_error: 7, port_xmit_data: 11 },
    ];
    expect(risenCounters(before, after, LINK_ERROR_COUNTERS)).toEqual({ link_downed: 1 });
    expect(bytesMoved(before, after)).toBe(40);
  });
});
