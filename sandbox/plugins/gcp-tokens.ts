/** pulumi-gcp's name for each Terraform resource that the sandbox serves. Mapping all of them would take seconds. */
const RESOURCES: Record<string, string> = {
  "gcp:compute/firewall:Firewall": "google_compute_firewall",
  "gcp:compute/network:Network": "google_compute_network",
  "gcp:compute/resourcePolicy:ResourcePolicy": "google_compute_resource_policy",
  "gcp:compute/router:Router": "google_compute_router",
  "gcp:compute/routerNat:RouterNat": "google_compute_router_nat",
  "gcp:compute/subnetwork:Subnetwork": "google_compute_subnetwork",
  "gcp:container/cluster:Cluster": "google_container_cluster",
  "gcp:container/nodePool:NodePool": "google_container_node_pool",
  "gcp:projects/iAMMember:IAMMember": "google_project_iam_member",
  "gcp:projects/service:Service": "google_project_service",
  "gcp:serviceaccount/account:Account": "google_service_account",
};

const FUNCTIONS: Record<string, string> = {
  "gcp:compute/getNetwork:getNetwork": "google_compute_network",
  "gcp:compute/getSubnetwork:getSubnetwork": "google_compute_subnetwork",
  "gcp:container/getCluster:getCluster": "google_container_cluster",
  "gcp:organizations/getClientConfig:getClientConfig": "google_client_config",
};

export const TERRAFORM_NAMES = [...new Set(Object.values({ ...RESOURCES, ...FUNCTIONS }))];

/** The bridge's token for one of pulumi-gcp's. Tokens of other packages, and the provider's own, are unchanged. */
export function bridgeToken(token: string): string {
  if (!token.startsWith("gcp:")) return token;
  const terraformName = RESOURCES[token] ?? FUNCTIONS[token];
  if (!terraformName) throw new Error(`The sandbox's Google Cloud does not have ${token}.`);
  const words = terraformName.replace(/^google/, "").replace(/_(.)/g, (_, first: string) => first.toUpperCase());
  const name = token in FUNCTIONS ? `get${words}` : words;
  return `gcp:index/${name.charAt(0).toLowerCase()}${name.slice(1)}:${name}`;
}

/** A URN is `urn:pulumi:STACK::PROJECT::PARENT$TYPE::NAME`, and the name may hold anything. */
export function bridgeUrn(urn: string): string {
  const [stack, project, types, ...name] = urn.split("::");
  if (types === undefined) return urn;
  const parents = types.slice(0, types.lastIndexOf("$") + 1);
  return [stack, project, parents + bridgeToken(types.slice(parents.length)), ...name].join("::");
}
