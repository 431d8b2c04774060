import { splitLines, splitWords } from "../text.js";

export interface TopologyGpu {
  index: number;
  /** The link to each other GPU, by index: `NV18`, `PIX`, `SYS` and so on. */
  gpuLinks: Record<number, string>;
  /** The link to each NIC, by verbs device name. */
  nicLinks: Record<string, string>;
  cpuAffinity: string | null;
  numaAffinity: string | null;
}

export interface GpuTopology {
  gpus: TopologyGpu[];
  /** Verbs device names, in column order. */
  nics: string[];
  /** Every GPU in the header has a whole row, and every NIC a name. */
  complete: boolean;
}

/** Nearest first. Old drivers say `SOC` for `SYS`. */
const PCIE_LINKS = ["PIX", "PXB", "PHB", "NODE", "SYS", "SOC"];
const LINK = /^(X|NV\d+|C2C|PIX|PXB|PHB|NODE|SYS|SOC)$/;
const HEADER = /^(?:GPU Topology:\s*)?(GPU\d+\s+(?:GPU\d|NIC\d|CPU\s|[a-z]\w+).*)$/;

/** A pool's healthy nodes all print the same matrix. */
let latest: { text: string; topology: GpuTopology | undefined } | undefined;

/** Reads `nvidia-smi topo -m`. Undefined when the text holds no such matrix. Callers share the result. */
export function parseTopology(text: string): Readonly<GpuTopology> | undefined {
  if (latest?.text !== text) latest = { text, topology: readMatrix(text) };
  return latest.topology;
}

function readMatrix(text: string): GpuTopology | undefined {
  // Pasted output often keeps the header's underline codes without their escape character.
  const lines = splitLines(text).map((line) => line.replace(/[^\w\s]{0,2}\[[04]m/g, "").trim());
  const start = lines.findIndex((line) => HEADER.test(line));
  const header = HEADER.exec(lines[start] ?? "")?.[1];
  if (header === undefined) return undefined;

  const body = lines.slice(start + 1);
  const legend = new Map(body.map((line) => /^(NIC\d+):\s*(\S+)$/.exec(line)).map((entry) => [entry?.[1], entry?.[2]]));
  const labels = splitWords(header.replace(/\bCPU\s+Aff.*|\bCPU$/, ""));
  const columns = labels.map((label) => legend.get(label) ?? label);
  const affinities = header.match(/Affinity|NUMA\s+ID/g)?.length ?? 0;
  const rows = Map.groupBy(body, (line) => line.split(/\s/, 1)[0]);
  const gpuLabels = columns.filter(isGpu);
  const gpus = gpuLabels.flatMap((label) => readRow(rows.get(label)?.[0] ?? "", columns, affinities) ?? []);
  if (gpus.length === 0) return undefined;

  const nics = columns.filter((label) => !isGpu(label));
  return { gpus, nics, complete: gpus.length === gpuLabels.length && !nics.some((nic) => /^NIC\d+$/.test(nic)) };
}

function isGpu(label: string): boolean {
  return /^GPU\d+$/.test(label);
}

function readRow(line: string, columns: string[], affinityColumns: number): TopologyGpu | undefined {
  const [label = "", ...cells] = splitWords(line);
  const links = columns.map((column, position) => [column, cells[position] ?? ""] as const);
  if (!links.every(([column, link]) => LINK.test(link) && (link === "X") === (column === label))) return undefined;
  const otherGpus = links.filter(([column]) => isGpu(column) && column !== label);
  return {
    index: Number(label.slice(3)),
    gpuLinks: Object.fromEntries(otherGpus.map(([column, link]) => [column.slice(3), link])),
    nicLinks: Object.fromEntries(links.filter(([column]) => !isGpu(column))),
    ...readAffinity(line, cells.slice(columns.length), affinityColumns),
  };
}

/** The CPU cell is empty where the container may use none of the GPU's cores. */
function readAffinity(line: string, cells: string[], columns: number) {
  const emptyBetweenTabs = /(?:[A-Z]{3}|NV\d+|X) *\t *\t\d/.test(line);
  const cpuIsEmpty = cells.length < columns && (emptyBetweenTabs || /^\d+$/.test(cells[0] ?? ""));
  const [cpu, numa] = cpuIsEmpty ? [undefined, ...cells] : cells;
  const known = (cell?: string) => (cell !== undefined && /^\d/.test(cell) ? cell : null);
  return { cpuAffinity: known(cpu), numaAffinity: known(numa) };
}

/** 0 for `PIX`, and more for each step further away. */
export function linkDistance(link: string | undefined): number {
  const distance = PCIE_LINKS.indexOf(link ?? "");
  return distance < 0 ? PCIE_LINKS.length : distance;
}

function nearest<T>(candidates: T[], linkOf: (candidate: T) => string | undefined): T[] {
  const best = Math.min(...candidates.map((candidate) => linkDistance(linkOf(candidate))));
  return candidates.filter((candidate) => linkDistance(linkOf(candidate)) === best);
}

/**
 * Gives each verbs device one of its nearest GPUs. Two GPUs often tie, and two NICs on one GPU would halve each
 * other, so no GPU takes more than its share while a tied one has room.
 */
export function assignGpus(topology: GpuTopology, devices: string[]): Record<string, { gpu: number; link: string }> {
  const share = Math.ceil(devices.length / topology.gpus.length);
  const loads = new Map<TopologyGpu, number>();
  const findLoad = (gpu: TopologyGpu) => loads.get(gpu) ?? 0;
  const assigned: Record<string, { gpu: number; link: string }> = {};
  for (const device of devices) {
    const tied = nearest(topology.gpus, (gpu) => gpu.nicLinks[device]);
    const gpu = tied.find((one) => findLoad(one) < share) ?? tied.toSorted((a, b) => findLoad(a) - findLoad(b))[0];
    if (gpu === undefined) continue;
    loads.set(gpu, findLoad(gpu) + 1);
    assigned[device] = { gpu: gpu.index, link: gpu.nicLinks[device] ?? "unknown" };
  }
  return assigned;
}

export function pairsWithoutNvlink({ gpus }: GpuTopology): [number, number][] {
  return gpus.flatMap(({ index, gpuLinks }) =>
    Object.entries(gpuLinks)
      .filter(([other, link]) => Number(other) > index && !link.startsWith("NV"))
      .map(([other]): [number, number] => [index, Number(other)]),
  );
}

export function summarizeTopology(text: string) {
  const topology = parseTopology(text);
  if (topology === undefined) return undefined;
  const [first, second] = topology.gpus;
  const nics = first ? nearest(Object.keys(first.nicLinks), (nic) => first.nicLinks[nic]) : [];
  return {
    gpus: topology.gpus.length,
    nics: topology.nics.length,
    gpu0ToGpu1: (second && first?.gpuLinks[second.index]) ?? null,
    gpuPairsWithoutNvlink: pairsWithoutNvlink(topology).length,
    gpu0NearestNics: nics,
    gpu0NearestNicLink: first?.nicLinks[nics[0] ?? ""] ?? null,
    gpu0CpuAffinity: first?.cpuAffinity ?? null,
    gpu0NumaAffinity: first?.numaAffinity ?? null,
  };
}
