import { lastLine, readSections, whyUnfinished, type Section } from "../script.js";
import { parseGpuLog, type GpuHealth } from "./health.js";
import { parseNvlink, type NvlinkStatus } from "./nvlink.js";
import { parseFabric, parseGpuQuery, type GpuFabric, type GpuInfo } from "./query.js";
import { parseTopology, type GpuTopology } from "./topology.js";
import { parseKernelLog, type KernelLog } from "./xid.js";

export * from "./topology.js";

/** A whole answer, or why there is none. `failed` means that nvidia-smi itself reported a broken driver or GPU. */
export type Answer<T> = { status: "read"; value: T } | { status: "failed" | "inconclusive"; reason: string };

export interface GpuProbe {
  gpus: Answer<GpuInfo[]>;
  fabric: Answer<GpuFabric[]>;
  topology: Answer<GpuTopology>;
  nvlink: Answer<NvlinkStatus>;
}

const BROKEN =
  /^.*(?:NVIDIA-SMI has failed|Failed to initialize NVML|No devices were found|Unable to determine the device handle|GPU is lost).*$/m;

function answer<T>(section: Section | undefined, parse: (text: string) => T | undefined): Answer<T> {
  const unfinished = whyUnfinished("nvidia-smi", section);
  if (unfinished !== undefined) return { status: "inconclusive", reason: unfinished };
  const output = section?.output ?? "";
  const broken = BROKEN.exec(output)?.[0];
  if (broken !== undefined) return { status: "failed", reason: lastLine(broken) };
  const value = section?.exitCode === 0 ? parse(output) : undefined;
  if (value !== undefined) return { status: "read", value };
  return { status: "inconclusive", reason: `the output of nvidia-smi is unreadable: ${lastLine(output)}` };
}

function whole<T extends { complete: boolean }>(parsed: T | undefined): T | undefined {
  return parsed?.complete ? parsed : undefined;
}

/** Reads only the topology from the output of `gpuProbeCommand`. */
export function parseTopologyAnswer(stdout: string): Answer<GpuTopology> {
  return answer(readSections(stdout).get("topology"), (text) => whole(parseTopology(text)));
}

/** Reads the output of `gpuProbeCommand`. */
export function parseGpuProbe(stdout: string): GpuProbe {
  const sections = readSections(stdout);
  return {
    gpus: answer(sections.get("query"), parseGpuQuery),
    fabric: answer(sections.get("fabric"), parseFabric),
    topology: parseTopologyAnswer(stdout),
    // GPUs without NVLink print nothing at all.
    nvlink: answer(sections.get("nvlink"), (text) =>
      text.trim() === "" ? { gpus: [], complete: true } : whole(parseNvlink(text)),
    ),
  };
}

export interface HealthProbe {
  gpus: Answer<GpuHealth[]>;
  /** `failed` means that the pod may not read it, or has no dmesg. */
  log: Answer<KernelLog>;
}

function readKernelLog(section: Section | undefined): Answer<KernelLog> {
  const { output = "", exitCode } = section ?? {};
  if (exitCode === 0) return { status: "read", value: parseKernelLog(output) };
  const unfinished = whyUnfinished("dmesg", section);
  const refused = unfinished === undefined || exitCode === 126 || exitCode === 127;
  return { status: refused ? "failed" : "inconclusive", reason: unfinished ?? lastLine(output) };
}

/** A field that nvidia-smi cannot read may set its exit code, and the rest still counts. A signal cuts it short. */
function forgiveExitCode(section: Section | undefined): Section | undefined {
  const code = section?.exitCode ?? 0;
  return section && ((code > 0 && code < 124) || code === 255) ? { ...section, exitCode: 0 } : section;
}

/** Reads the output of `gpuHealthCommand`. */
export function parseHealthProbe(stdout: string): HealthProbe {
  const sections = readSections(stdout);
  return {
    gpus: answer(forgiveExitCode(sections.get("health")), parseGpuLog),
    log: readKernelLog(sections.get("kernel")),
  };
}
