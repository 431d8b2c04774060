export interface PermissionStep {
  /** Completes "needed to …". */
  step: string;
  /** A predefined role that gives all of the step's permissions. */
  role: string;
  permissions: readonly string[];
  /** Kubernetes RBAC can give these where IAM does not. */
  viaRbac?: boolean;
}

const of = (resource: string, ...verbs: string[]): string[] => verbs.map((verb) => `${resource}.${verb}`);

/**
 * What the caller needs, by step. IAM has no permissions for node pools, ResourceSlices, DeviceClasses or claim
 * templates, and one name that it does not know fails a whole permission test.
 */
export const PERMISSION_STEPS = {
  cluster: {
    step: "create and delete the cluster",
    role: "roles/container.admin",
    permissions: of("container.clusters", "create", "delete"),
  },
  pools: {
    step: "create, resize and delete node pools",
    role: "roles/container.admin",
    permissions: [...of("container.clusters", "get", "update"), "container.operations.get"],
  },
  poolSizes: {
    step: "read a pool's size",
    role: "roles/compute.viewer",
    permissions: ["compute.instanceGroupManagers.list"],
  },
  installs: {
    step: "install the drivers",
    role: "roles/container.admin",
    viaRbac: true,
    permissions: ["daemonSets", "namespaces", "thirdPartyObjects"].map((kind) => `container.${kind}.create`),
  },
  chart: {
    step: "install NVIDIA's DRA driver",
    role: "roles/container.admin",
    viaRbac: true,
    permissions: [
      ...["secrets", "resourceQuotas", "customResourceDefinitions", "clusterRoleBindings"].map(
        (kind) => `container.${kind}.create`,
      ),
      ...of("container.clusterRoles", "create", "escalate", "bind"),
    ],
  },
  gates: {
    step: "run the gates' probes",
    role: "roles/container.admin",
    viaRbac: true,
    permissions: [
      ...of("container.pods", "create", "exec", "getLogs"),
      ...["container.jobs.create", "container.services.create", "container.nodes.list"],
    ],
  },
  networks: {
    step: "create and delete the VPCs",
    role: "roles/compute.networkAdmin",
    permissions: [...of("compute.networks", "create", "get", "delete"), "compute.globalOperations.get"],
  },
  subnets: {
    step: "create and delete the subnets",
    role: "roles/compute.networkAdmin",
    permissions: [
      ...of("compute.subnetworks", "create", "get", "delete"),
      ...["compute.networks.updatePolicy", "compute.regionOperations.get"],
    ],
  },
  firewall: {
    step: "open the gVNIC VPC's firewall",
    role: "roles/compute.securityAdmin",
    permissions: of("compute.firewalls", "create", "get", "delete"),
  },
  nat: {
    step: "give private nodes a Cloud NAT",
    role: "roles/compute.networkAdmin",
    permissions: [...of("compute.routers", "create", "get", "update", "delete"), "compute.regionOperations.get"],
  },
  workloadPolicy: {
    step: "create the workload policy",
    role: "roles/compute.instanceAdmin.v1",
    permissions: [...of("compute.resourcePolicies", "create", "get", "delete"), "compute.regionOperations.get"],
  },
  nodeIdentity: {
    step: "start nodes as their service account",
    role: "roles/iam.serviceAccountUser",
    permissions: ["iam.serviceAccounts.actAs"],
  },
} as const satisfies Record<string, PermissionStep>;

export type StepName = keyof typeof PERMISSION_STEPS;
