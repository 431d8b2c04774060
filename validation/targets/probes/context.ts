import type { ExecOptions, ExecResult, Ran } from "../../../benchmarks/exec.js";
import type { Endpoint, LiveEndpoint } from "../../../benchmarks/tool.js";
import { imageFor, type ImageRole } from "../../../platform/images.js";
import { findMachine } from "../../../platform/machines.js";
import type { Cluster } from "../../cluster/cluster.js";
import { oldestDriver } from "../../cluster/nodes.js";
import type { Pool } from "../../cluster/pool.js";
import type { Settings } from "../../settings.js";
import type { LeftInspection } from "./kept.js";

/** What a gate asks of its probe pods. The runner adds labels, tolerations, the deadline and the route to the devices. */
export interface ProbeSpec {
  image: string;
  /**
   * `all`: every GPU and RDMA NIC of the node, by claim or by annotation, with IPC_LOCK, a large /dev/shm, and the
   * host's driver under /usr/local/nvidia and on LD_LIBRARY_PATH. `none`: only the pod network.
   */
  devices: "all" | "none";
  /** Mounts the host's /sys, read-only, where `rdmaDiscoveryCommand` looks for counters. */
  hostSys?: boolean;
  /** Mounts the host's driver though no GPU is claimed. Only a privileged container can then reach the GPUs. */
  hostDriver?: boolean;
  /** Adds the capability SYSLOG, with which dmesg reads the host's kernel log. */
  kernelLog?: boolean;
  /** A privileged container, which GPU-initiated RDMA needs on GKE. */
  privileged?: boolean;
  /** Claims the IMEX channel of a ComputeDomain that these probes share. It is made for them, and removed with them. */
  computeDomain?: boolean;
  /** Mounts the host's gIB at /usr/local/gib. Leave it off where the host has none: it would hide the image's. */
  hostGib?: boolean;
  /** The container's own process, which must stay up. Default: sleep until the deadline. */
  command?: string[];
  env?: Record<string, string>;
  /** How long the gate's commands may take in all. The pod ends by itself after that. Default: 10 minutes at most. */
  workSeconds?: number;
}

/** Between pools, each side has the probe that suits its own machine. */
export type SpecFor = (pool: Pool, nodes: string[]) => Promise<ProbeSpec>;

/** The probe of a gate that is still to run. */
export interface LaterProbe {
  gate: string;
  spec: ProbeSpec;
}

/** A running probe pod. */
export interface Probe {
  node: string;
  pod: string;
  /** Absent from evidence. */
  container?: string;
  namespace: string;
  ip: string;
}

/** What any work in one pool is given. */
export interface PoolWork {
  cluster: Cluster;
  pool: Pool;
  settings: Settings;
  /** How long a passive gate may wait for a pool that is still coming up. */
  settleSeconds?: number;
  signal?: AbortSignal | undefined;
  progress: (line: string) => void;
}

export interface GateContext extends PoolWork {
  /** The nodes to measure: free, sorted, and at least `minNodes` of them. Load no other. */
  nodes: string[];
  /**
   * Starts one pod on each node (default: all of `nodes`) and gives those that came up, in that order. It does not throw.
   * The runner reports the others as inconclusive, with the reason, and removes all pods once no gate needs them.
   */
  startProbes(spec: ProbeSpec | SpecFor, nodes?: string[]): Promise<Probe[]>;
  /** Removes these pods before the gate ends, and returns once their devices are free. */
  stopProbes(probes: Probe[]): Promise<void>;
  /** Waits, unless the gate is called off. */
  pause(seconds: number): Promise<void>;
  /** Runs and records a command, with secrets redacted. Never throws. The time-out is at most `settings.timeoutSeconds`. */
  exec(probe: Probe, argv: string[], options?: Partial<ExecOptions>): Promise<Ran>;
  /** The gate puts load on the nodes. */
  loads: boolean;
  /** Absent where each gate has its own pods. */
  inspections?: Map<string, LeftInspection> | undefined;
  /** Records a command that an earlier gate ran in this pod, so that each gate's evidence stands alone. */
  cite(probe: Probe, argv: string[], result: ExecResult): Ran;
}

/** The image for a role on this pool's machine. */
export function probeImage({ pool, settings }: GateContext, role: ImageRole, driver?: string): string {
  return imageFor(role, findMachine(pool.machineType), settings.images, driver);
}

export async function servingImage(context: GateContext): Promise<string> {
  return probeImage(context, "serving", await oldestDriver(context.cluster, context.pool));
}

/** A probe as a tool sees it. */
export function toEndpoint(
  context: GateContext,
  probe: Probe,
  more: Pick<Endpoint, "env" | "nic"> = {},
): Probe & LiveEndpoint {
  return { ...probe, ...more, exec: (argv, options) => context.exec(probe, argv, options) };
}
