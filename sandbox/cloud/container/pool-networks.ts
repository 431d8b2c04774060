import { rdmaZone } from "../compute/collections.js";
import { overlaps } from "../compute/ranges.js";
import { invalid } from "../http/api-error.js";
import { computeLink, computePath, regionOf } from "../locations.js";
import { machineType } from "../machine-types.js";
import type { CloudState } from "../state.js";
import type { ClusterRecord, NodePool } from "./types.js";

function scopesOf(state: CloudState, pool: NodePool) {
  const project = `projects/${state.world.project}`;
  const zone = pool.locations[0] ?? "";
  return { zone, global: `${project}/global`, region: `${project}/regions/${regionOf(zone)}` };
}

/** The paths of the subnets and the policy that a pool names, each of which must exist and fit. */
export function attachments(state: CloudState, cluster: ClusterRecord, pool: NodePool): string[] {
  const scopes = scopesOf(state, pool);
  const used = [cluster.spec.networkConfig.subnetwork];
  for (const named of pool.networkConfig?.additionalNodeNetworkConfigs ?? []) {
    const networkPath = computePath(named.network, `${scopes.global}/networks`);
    const subnetPath = computePath(named.subnetwork, `${scopes.region}/subnetworks`);
    const [network, subnet] = [state.compute.find(networkPath), state.compute.find(subnetPath)];
    if (!network || subnet?.network !== computeLink(networkPath)) {
      throw invalid(`Subnetwork "${named.subnetwork}" does not exist in network "${named.network}".`);
    }
    const boundTo = rdmaZone(network);
    if (boundTo && pool.locations.some((zone) => zone !== boundTo)) {
      throw invalid(`Network "${network.name}" can only be used in zone "${boundTo}".`);
    }
    const clash = used.find((path) => overlaps(state.compute.get(path).ipCidrRange ?? "", subnet.ipCidrRange ?? ""));
    if (clash) throw invalid(`The subnetworks of a node must not overlap: "${subnetPath}" and "${clash}".`);
    used.push(subnetPath);
  }
  const policy = pool.placementPolicy?.policyName;
  if (!policy) return used;
  const policyPath = computePath(policy, `${scopes.region}/resourcePolicies`);
  if (!state.compute.find(policyPath)) throw invalid(`Resource policy "${policy}" does not exist.`);
  return [...used, policyPath];
}

/** Under the `auto` profile GKE makes the pool's networks itself, and writes them into the pool. Returns their paths. */
export function createProfileNetworks(state: CloudState, pool: NodePool, suffix: string): string[] {
  if (!pool.networkConfig?.acceleratorNetworkProfile) return [];
  const scopes = scopesOf(state, pool);
  const { rdmaSubnets = 0, tcpNetworks = 1 } = machineType(pool.config.machineType) ?? {};
  const profile = `${scopes.zone}-vpc-roce${pool.config.machineType.endsWith("-metal") ? "-metal" : ""}`;
  const plans = Array.from({ length: tcpNetworks }, (_, index) => ({ name: `gvnic${index}`, subnets: 1, fields: {} }));
  if (rdmaSubnets > 0) {
    const networkProfile = computeLink(`${scopes.global}/networkProfiles/${profile}`);
    plans.push({ name: "rdma", subnets: rdmaSubnets, fields: { networkProfile } });
  }
  const made: string[] = [];
  const attached: { network: string; subnetwork: string }[] = [];
  for (const { name, subnets, fields } of plans) {
    const network = `gke-anp-${suffix}-${name}`;
    const networkPath = `${scopes.global}/networks/${network}`;
    state.compute.add(networkPath, { ...fields, mtu: 8896 }, "gke");
    made.push(networkPath);
    for (let index = 0; index < subnets; index++) {
      const subnetwork = `${network}-${index}`;
      const subnetPath = `${scopes.region}/subnetworks/${subnetwork}`;
      const ipCidrRange = `192.168.${attached.length * 16}.0/20`;
      state.compute.add(subnetPath, { network: computeLink(networkPath), ipCidrRange }, "gke");
      made.push(subnetPath);
      attached.push({ network, subnetwork });
    }
  }
  pool.networkConfig.additionalNodeNetworkConfigs = attached;
  return made;
}
