import { compareNames } from "../../platform/words.js";
import { readSections } from "../script.js";
import { firstCapture, splitLines, toNumber } from "../text.js";
import { HOST_SYS } from "./command.js";
import type { Counters } from "./counters.js";
import { findAddress, routableGid, type Gid } from "./gids.js";

export * from "./counters.js";

export interface RdmaPort {
  /** The verbs device, such as `mlx5_3`. Its number says nothing about the rail. */
  device: string;
  port: number;
  /** `ACTIVE`, `DOWN`, `INIT` or `ARMED`. */
  state: string;
  /** `LinkUp`, `Polling`, `Disabled` and so on. */
  physicalState: string | null;
  rateGbps: number | null;
  linkLayer: string | null;
  pciAddress: string | null;
  pcieRoot: string | null;
  counters: Counters;
}

/** A port whose network interface is in this pod. */
export interface RdmaNic extends RdmaPort {
  interface: string;
  /** Null when the interface is not named as GKE names them. */
  rail: number | null;
  /** The interface's MTU: 8896 on Google's RDMA networks. */
  mtu: number | null;
  /** The routable RoCE v2 entry of this interface. Null when there is none, and on InfiniBand, which needs none. */
  gidIndex: number | null;
  address: string | null;
}

export interface NetInterface {
  rxBytes: number | null;
  txBytes: number | null;
}

export interface RdmaDiscovery {
  /** In order of interface name. */
  nics: RdmaNic[];
  /** Every port that the pod's sysfs or the host's lists. A pod that owns one NIC can see all eight. */
  ports: RdmaPort[];
  interfaces: Record<string, NetInterface>;
  memlockKiB: number | "unlimited";
  /** The capability IPC_LOCK lifts the memlock limit. */
  ipcLock: boolean;
}

/** File contents by path, below one folder. */
type Files = Map<string, string>;

const CAP_IPC_LOCK = 14n;

/** Reads the output of `rdmaDiscoveryCommand`. Undefined when it is cut off or unreadable. */
export function parseRdmaDiscovery(stdout: string): RdmaDiscovery | undefined {
  const section = readSections(stdout).get("rdma");
  if (section?.exitCode !== 0) return undefined;
  const listing = sortLines(splitLines(section.output));
  if (listing === undefined) return undefined;
  const { net, devices, others } = listing;
  const memlock = firstCapture(others, /^memlock:(\d+|unlimited)$/);
  if (memlock === null) return undefined;

  const ports = [...listing.ports].map(([folder, files]) => ({
    port: readPort(folder, files, devices),
    gids: readGids(files),
  }));
  const capabilities = BigInt(`0x${firstCapture(others, /^CapEff:\s*([\da-f]+)$/) ?? 0}`);
  return {
    nics: ports
      .flatMap(({ port, gids }) => ownedNic(port, gids, net) ?? [])
      .sort((a, b) => compareNames(a.interface, b.interface)),
    ports: ports.map(({ port }) => port),
    interfaces: Object.fromEntries([...net].map(([name, files]) => [name, readInterface(files)])),
    memlockKiB: memlock === "unlimited" ? memlock : Number(memlock),
    ipcLock: ((capabilities >> CAP_IPC_LOCK) & 1n) === 1n,
  };
}

/** `gpuNrdma0` under DRANET, `gpuNipvlanM` on A4X Max, and `eth2` upward under multi-networking. */
export function parseRail(interfaceName: string): number | null {
  const [, gpu, kind, port] = /^gpu(\d+)(rdma|ipvlan)(\d+)$/.exec(interfaceName) ?? [];
  if (kind !== undefined) return kind === "rdma" ? Number(gpu) : 2 * Number(gpu) + Number(port);
  const rail = Number(/^eth(\d+)$/.exec(interfaceName)?.[1]) - 2;
  return rail >= 0 ? rail : null;
}

const SYS_CLASS = `(?:${HOST_SYS}|/sys)/class`;
/** The folder of a port, of a device or of an interface; a file in it; and the file's content. */
const SYSFS_LINE = new RegExp(
  String.raw`^${SYS_CLASS}/(?:infiniband/(?:([^/]+/ports/\d+)|([^/]+)(?=/device:))|net/([^/]+))/([^:]+):(.*)$`,
);
const OTHER_LINE = new RegExp(`^(?:${SYS_CLASS}/[^:]+|memlock|CapEff):`);

/** Sorts the lines by their folder in sysfs. Undefined if the command cannot have printed one of them. */
function sortLines(lines: string[]) {
  const [net, devices, ports] = [new Map<string, Files>(), new Map<string, Files>(), new Map<string, Files>()];
  const others: string[] = [];
  for (const line of lines) {
    const [, port, device, interfaceName, file = "", content = ""] = SYSFS_LINE.exec(line) ?? [];
    const folder = port ?? device ?? interfaceName;
    if (folder !== undefined) {
      const folders = port ? ports : device ? devices : net;
      const files = folders.get(folder);
      if (files) files.set(file, content);
      else folders.set(folder, new Map([[file, content]]));
    } else if (OTHER_LINE.test(line)) others.push(line);
    else return undefined;
  }
  return { net, devices, ports, others };
}

function readPort(folder: string, files: Files, devices: Map<string, Files>): RdmaPort {
  const [device = "", , port] = folder.split("/");
  const pciPath = devices.get(device)?.get("device") ?? "";
  const named = (file: string) => files.get(file)?.replace(/^\d+: /, "") ?? null;
  const counters: Counters = {};
  for (const [file, content] of files) {
    const count = file.startsWith("counters/") || file.startsWith("hw_counters/") ? toNumber(content) : null;
    if (count !== null) counters[file.slice(file.indexOf("/") + 1)] = count;
  }
  return {
    device,
    port: Number(port),
    state: named("state") ?? "UNKNOWN",
    physicalState: named("phys_state"),
    rateGbps: toNumber(files.get("rate")?.split(" ")[0]),
    linkLayer: named("link_layer"),
    pciAddress: /[\da-f]{4}:[\da-f]{2}:[\da-f]{2}\.\d$/.exec(pciPath)?.[0] ?? null,
    pcieRoot: /pci[\da-f]{4}:[\da-f]{2}/.exec(pciPath)?.[0] ?? null,
    counters,
  };
}

function readGids(files: Files): Gid[] {
  const gids: Gid[] = [];
  for (const [file, gid] of files) {
    const index = file.startsWith("gids/") ? /^gids\/(\d+)$/.exec(file)?.[1] : undefined;
    if (index === undefined) continue;
    const roceV2 = files.get(`gid_attrs/types/${index}`) === "RoCE v2";
    gids.push({ index: Number(index), gid, roceV2, interface: files.get(`gid_attrs/ndevs/${index}`) ?? null });
  }
  return gids;
}

function readInterface(files: Files): NetInterface {
  return {
    rxBytes: toNumber(files.get("statistics/rx_bytes")),
    txBytes: toNumber(files.get("statistics/tx_bytes")),
  };
}

/** The GID table also holds the host's entries. A port that is down may hold none, so its PCI device is asked too. */
function ownedNic(port: RdmaPort, gids: Gid[], net: Map<string, Files>): RdmaNic | undefined {
  const own = gids.filter((gid) => net.has(gid.interface ?? ""));
  const gid = routableGid(own);
  const findOnDevice = () => [...net].find(([, files]) => files.has(`device/infiniband/${port.device}`))?.[0];
  const name = gid?.interface ?? own[0]?.interface ?? findOnDevice();
  if (name === undefined) return undefined;
  return {
    ...port,
    interface: name,
    rail: parseRail(name),
    mtu: toNumber(net.get(name)?.get("mtu")),
    gidIndex: gid?.index ?? null,
    address: gid ? findAddress(gid.gid) : null,
  };
}
