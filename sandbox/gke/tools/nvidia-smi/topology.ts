import type { Gpu } from "../../hardware/node.js";
import { cpusOfNuma, pciDistance, type PciSlot } from "../../hardware/pci.js";
import type { Container } from "../../runtime/container.js";

const LEGEND = [
  "Legend:",
  "",
  "  X    = Self",
  "  SYS  = Connection traversing PCIe as well as the SMP interconnect between NUMA nodes (e.g., QPI/UPI)",
  "  NODE = Connection traversing PCIe as well as the interconnect between PCIe Host Bridges within a NUMA node",
  "  PHB  = Connection traversing PCIe as well as a PCIe Host Bridge (typically the CPU)",
  "  PXB  = Connection traversing multiple PCIe bridges (without traversing the PCIe Host Bridge)",
  "  PIX  = Connection traversing at most a single PCIe bridge",
  "  NV#  = Connection traversing a bonded set of # NVLinks",
];

interface Device {
  label: string;
  slot: PciSlot;
  gpu?: Gpu;
}

/** `topo -m`: the container's GPUs, and every NIC of the node, whoever holds it. */
export function topologyMatrix({ gpus, node }: Container): string[] {
  const nics = node.nics.toSorted((a, b) => a.verbsIndex - b.verbsIndex);
  const devices: Device[] = [
    ...gpus.map((gpu, index) => ({ label: `GPU${index}`, slot: gpu.slot, gpu })),
    ...nics.map((nic, index) => ({ label: `NIC${index}`, slot: nic.slot })),
  ];
  const link = (a: Device, b: Device) => {
    if (a === b) return " X ";
    const nvlinks = a.gpu && b.gpu ? Math.min(node.activeNvlinks(a.gpu), node.activeNvlinks(b.gpu)) : 0;
    if (nvlinks > 0) return `NV${nvlinks}`;
    const distance = pciDistance(a.slot, b.slot);
    return distance === "PIX" && !node.machine.rdma ? "PHB" : distance;
  };
  const affinity = ({ gpu, slot }: Device) =>
    gpu ? [cpusOfNuma(node.machine, slot.numa), slot.numa, "", "N/A"] : ["", "", "", ""];
  const header = [...devices.map((device) => device.label), "CPU Affinity", "NUMA Affinity", "GPU NUMA ID"];
  const nicLegend = ["", "NIC Legend:", "", ...nics.map((nic, index) => `  NIC${index}: ${nic.verbsName}`), ""];
  return [
    `\t\x1b[4m${header.join("\t")}\x1b[0m`,
    ...devices.map((row) => [row.label, ...devices.map((column) => link(row, column)), ...affinity(row)].join("\t")),
    "",
    ...LEGEND,
    ...(nics.length > 0 ? nicLegend : []),
  ];
}
