import type { V1Node } from "@kubernetes/client-node";
import { LABELS } from "../../platform/labels.js";
import { LEAVING_TAINTS } from "../../platform/node-marks.js";
import { compareVersions } from "../../platform/versions.js";
import { compareNames } from "../../platform/words.js";
import type { Cluster } from "./cluster.js";
import { readPublishedDrivers } from "./drivers.js";
import type { Pool } from "./pool.js";

/** GKE's device plugin writes this. */
const DRIVER_ANNOTATION = "cloud.google.com/cuda.driver-version.full";
const NETWORK_RESOURCE = /^networking\.gke\.io\.networks\/(.*rdma.*?\d+)(?:\.IP)?$/;

export interface NodeState {
  name: string;
  /** What a pass belongs to: this very node, its boot and its driver. */
  identity: string;
  ready: boolean;
  simulated: boolean;
  /** ISO 8601: when it joined the cluster. */
  joinedAt?: string | undefined;
  /** The machine under it. A live migration changes that, and keeps the boot. */
  host?: string | undefined;
  /** The taint which says that it is about to go, or to stop. */
  leaving?: string | undefined;
  /** Set in a link, whose nodes are of two pools. */
  pool?: string;
}

export const getName = ({ metadata }: { metadata?: { name?: string } }): string => metadata?.name ?? "";

/** Outside GKE's pools, nodes of one machine type count as a pool. */
export function findPoolName({ metadata }: V1Node): string {
  return metadata?.labels?.[LABELS.nodePool] ?? metadata?.labels?.[LABELS.machineType] ?? "unlabelled";
}

export function isReady(object: { status?: { conditions?: { type: string; status: string }[] } }): boolean {
  return object.status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True") ?? false;
}

export function allocatable({ status }: V1Node, resource: string): number {
  return Number(status?.allocatable?.[resource] ?? 0);
}

/** The RDMA Network objects that a node advertises under multi-networking, in rail order. */
export function readRdmaNetworks(node: V1Node): string[] {
  const offered = Object.keys(node.status?.allocatable ?? {}).filter((resource) => allocatable(node, resource) > 0);
  return [...new Set(offered.flatMap((resource) => NETWORK_RESOURCE.exec(resource)?.[1] ?? []))].sort(compareNames);
}

export async function listPoolNodes(cluster: Cluster, pool: string): Promise<V1Node[]> {
  const nodes = await cluster.list("Node");
  return nodes.filter((node) => findPoolName(node) === pool).sort((a, b) => compareNames(getName(a), getName(b)));
}

async function listWithDrivers(cluster: Cluster, pool: Pool): Promise<{ node: V1Node; driver?: string }[]> {
  const [nodes, published] = await Promise.all([
    listPoolNodes(cluster, pool.name),
    pool.gpuAllocation === "dra" ? readPublishedDrivers(cluster) : undefined,
  ]);
  return nodes.map((node) => ({
    node,
    driver: published?.get(getName(node)) ?? node.metadata?.annotations?.[DRIVER_ANNOTATION],
  }));
}

export async function readNodes(cluster: Cluster, pool: Pool): Promise<NodeState[]> {
  if (pool.between) {
    const readSide = async (side: Pool) =>
      (await readNodes(cluster, side)).map((node) => ({ ...node, pool: side.name }));
    return (await Promise.all(pool.between.map(readSide))).flat();
  }
  return (await listWithDrivers(cluster, pool)).map(({ node, driver }) => ({
    name: getName(node),
    identity: [node.metadata?.uid, node.status?.nodeInfo?.bootID, driver].join("/"),
    ready: isReady(node),
    host: node.metadata?.labels?.[LABELS.topologyHost],
    leaving: node.spec?.taints?.find(({ key }) => LEAVING_TAINTS.includes(key))?.key,
    joinedAt: node.metadata?.creationTimestamp?.toString(),
    simulated: node.metadata?.labels?.[LABELS.sandbox] !== undefined,
  }));
}

export async function oldestDriver(cluster: Cluster, pool: Pool): Promise<string | undefined> {
  return (await listWithDrivers(cluster, pool)).flatMap(({ driver }) => driver ?? []).sort(compareVersions)[0];
}
