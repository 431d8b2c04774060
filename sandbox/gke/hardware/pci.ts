import type { Machine } from "./machines.js";

export interface PciSlot {
  /** Such as `0000:8f:00.0`. */
  address: string;
  /** Such as `pci0000:8c`. */
  root: string;
  numa: number;
}

// A3 Ultra and A4 have four switches, each with two GPUs and two NICs on the buses that follow its root's.
const SWITCH_ROOTS = [0x8c, 0x93, 0xc1, 0xc8];
// On Grace every device has a PCI domain of its own, so a GPU and a NIC share at most a socket.
const GRACE_GPU_DOMAINS = ["0008", "0009", "0018", "0019"];
const GRACE_NIC_DOMAINS = ["0000", "0002", "0010", "0012"];

const hex = (value: number) => value.toString(16).padStart(2, "0");

function switchedSlot(position: number, firstBusOffset: number): PciSlot {
  const root = SWITCH_ROOTS[position >> 1] ?? 0;
  const address = `0000:${hex(root + firstBusOffset + (position % 2))}:00.0`;
  return { address, root: `pci0000:${hex(root)}`, numa: position >> 2 };
}

export function gpuSlot(machine: Machine, index: number): PciSlot {
  if (machine.arch === "arm64") {
    const domain = GRACE_GPU_DOMAINS[index];
    return { address: `${domain}:01:00.0`, root: `pci${domain}:00`, numa: index >> 1 };
  }
  if (machine.rdma) return switchedSlot(index, 3);
  const numa = machine.gpuCount >= 8 && index >= machine.gpuCount / 2 ? 1 : 0;
  return { address: `0000:${hex(numa * 0x80)}:${hex(4 + index)}.0`, root: `pci0000:${hex(numa * 0x80)}`, numa };
}

export function nicSlot(machine: Machine, rail: number): PciSlot {
  if (machine.arch === "amd64") return switchedSlot(rail, 5);
  const ports = machine.rdma?.portsPerCard ?? 1;
  const card = Math.floor(rail / ports);
  const domain = GRACE_NIC_DOMAINS[card];
  return { address: `${domain}:03:00.${rail % ports}`, root: `pci${domain}:00`, numa: card >> 1 };
}

/** Where a misplaced NIC sits: under a root that has no GPU, away from the socket that it belongs to. */
export function straySlot(machine: Machine, rail: number): PciSlot {
  const numa = machine.arch === "arm64" ? -1 : 1 - nicSlot(machine, rail).numa;
  return { address: `0000:${hex(0xe1 + rail)}:00.0`, root: "pci0000:e0", numa };
}

/** The path between two devices, in nvidia-smi's words. */
export function pciDistance(a: PciSlot, b: PciSlot): "PIX" | "NODE" | "SYS" {
  if (a.root === b.root) return "PIX";
  return a.numa === b.numa ? "NODE" : "SYS";
}

/** The CPUs of a NUMA node, such as `0-55,112-167`. */
export function cpusOfNuma(machine: Machine, numa: number): string {
  const sockets = socketCount(machine);
  const threads = machine.arch === "arm64" ? 1 : 2;
  const cores = machine.cpus / sockets / threads;
  const starts = Array.from({ length: threads }, (_, thread) => (thread * sockets + numa) * cores);
  return sockets === 1 ? `0-${machine.cpus - 1}` : starts.map((start) => `${start}-${start + cores - 1}`).join(",");
}

export function socketCount(machine: Machine): number {
  return machine.gpuCount >= 8 || machine.arch === "arm64" ? 2 : 1;
}
