import { findMachine } from "../../platform/machines.js";
import { madeFor } from "../../platform/ownership.js";
import type { GoogleClient } from "../google/client.js";
import { attempt } from "../google/error.js";
import { nameOfLink, readCluster, readPoolSize, type GkeCluster, type GkePool } from "../google/gke.js";
import { clientFor, poolsOf, type Access, type Scope } from "./scope.js";

export interface LeftoverPool {
  name: string;
  machineType: string;
  /** GKE's, such as RUNNING, ERROR or STOPPING. */
  status: string;
  /** GKE's reason for an error. */
  reason?: string;
  /** Absent when the pool's size could not be read. */
  nodes?: { wanted: number; running: number };
  /** GPUs or TPU chips on each node. */
  acceleratorsPerNode: number;
  reservation?: string;
}

export interface LeftoverResource {
  collection: "networks" | "subnetworks" | "routers" | "firewalls" | "forwardingRules" | "networkEndpointGroups";
  name: string;
  region?: string;
  zone?: string;
  /** It sits in one of the stack's VPCs, but the stack did not make it and will not delete it. */
  foreign: boolean;
}

export interface Leftovers {
  project: string;
  cluster: { name: string; location: string; exists?: boolean; owned: boolean };
  pools: LeftoverPool[];
  resources: LeftoverResource[];
  /** Why parts of the list may be missing. */
  unread: string[];
}

interface Listed {
  name: string;
  description?: string;
  selfLink?: string;
  network?: string;
  region?: string;
  zone?: string;
}

async function describePool(google: GoogleClient, pool: GkePool): Promise<LeftoverPool> {
  const { name, status = "UNKNOWN", config = {} } = pool;
  const machine = findMachine(config.machineType);
  return {
    name,
    machineType: config.machineType ?? "",
    status,
    reason: pool.conditions?.[0]?.message ?? pool.statusMessage,
    nodes: (await attempt(readPoolSize(google, pool))).value,
    acceleratorsPerNode:
      machine?.tpu?.chips ?? machine?.gpus ?? Number(config.accelerators?.[0]?.acceleratorCount ?? 0),
    reservation: config.reservationAffinity?.values?.[0],
  };
}

type Reader = <Value>(what: string, work: Promise<Value>) => Promise<Value | undefined>;

async function networkResources(
  google: GoogleClient,
  { project, region, cluster }: Scope,
  read: Reader,
): Promise<LeftoverResource[]> {
  const inScope = (scope: string) => (collection: string) =>
    google.list<Listed>(`projects/${project}/${scope}/${collection}`);
  const [global, regional] = [inScope("global"), inScope(`regions/${region}`)];
  const everywhere = (collection: string) => google.listEverywhere<Listed>(project, collection);
  const isMarked = ({ description }: Listed) => description === madeFor(cluster.name);
  const networks = ((await read("networks", global("networks"))) ?? []).filter(isMarked);
  const inOurVpc = ({ network }: Listed) => networks.some(({ selfLink }) => selfLink === network);
  const listers = {
    subnetworks: regional,
    routers: regional,
    firewalls: global,
    forwardingRules: everywhere,
    networkEndpointGroups: everywhere,
  };
  const others = Object.entries(listers).map(async ([collection, list]) => {
    if (networks.length === 0 && list !== regional) return [];
    const all = (await read(collection, list(collection))) ?? [];
    const found = all.filter((item) => inOurVpc(item) || isMarked(item) || item.name === `${cluster.name}-router`);
    return found.map((item) => ({
      collection: collection as LeftoverResource["collection"],
      name: item.name,
      region: item.region && nameOfLink(item.region),
      zone: item.zone && nameOfLink(item.zone),
      foreign: !item.name.startsWith(`${cluster.name}-`),
    }));
  });
  const vpcs = networks.map(({ name }) => ({ collection: "networks" as const, name, foreign: false }));
  return [...vpcs, ...(await Promise.all(others)).flat()];
}

/** What a stack has in Google Cloud now, whatever Pulumi's state says. A read that fails is noted, and never thrown. */
export async function listLeftovers(scope: Scope, access: Access = {}): Promise<Leftovers> {
  const google = clientFor(scope, access);
  const unread: string[] = [];
  const read: Reader = async (what, work) => {
    const { value, error } = await attempt(work);
    if (error) unread.push(`${what}: ${error.message}`);
    return value;
  };
  const [lookup, resources] = await Promise.all([
    read(
      "the cluster",
      readCluster(google, scope).then((found): { found?: GkeCluster } => ({ found })),
    ),
    networkResources(google, scope, read),
  ]);
  const found = lookup?.found;
  const { name, location, existing } = scope.cluster;
  return {
    project: scope.project,
    cluster: { name, location, exists: lookup && found !== undefined, owned: found !== undefined && !existing },
    pools: await Promise.all((found ? poolsOf(scope, found) : []).map((pool) => describePool(google, pool))),
    resources,
    unread,
  };
}

/** While the cluster stands, the foreign things in its VPC are GKE's own and in use. */
export function orphansOf({ cluster, resources }: Leftovers): LeftoverResource[] {
  return cluster.exists === false ? resources.filter(({ foreign }) => foreign) : [];
}
