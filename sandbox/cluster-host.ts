/** What the cloud tells the cluster about a node pool, in the field names of GKE's REST API. */
export interface HostedPool {
  name: string;
  /** Nodes that exist now: none in an empty flex-start pool, too few after a stockout. */
  runningNodes: number;
  locations: string[];
  config: {
    machineType: string;
    labels?: Record<string, string>;
    taints?: { key: string; value?: string; effect: string }[];
    accelerators?: {
      acceleratorType: string;
      acceleratorCount: string | number;
      gpuDriverInstallationConfig?: { gpuDriverVersion?: string };
    }[];
    spot?: boolean;
    flexStart?: boolean;
    reservationAffinity?: { consumeReservationType?: string; values?: string[] };
  };
  networkConfig?: {
    acceleratorNetworkProfile?: string;
    additionalNodeNetworkConfigs?: { network: string; subnetwork: string }[];
  };
  placementPolicy?: { type?: string; policyName?: string; tpuTopology?: string };
}

/** The whole of a cluster as the cloud has it now. */
export interface HostedCluster {
  name: string;
  location: string;
  currentMasterVersion: string;
  networkConfig: {
    datapathProvider?: string;
    enableMultiNetworking?: boolean;
    gatewayApiConfig?: { channel?: string };
  };
  nodePools: HostedPool[];
  /** The project's subnets, by short name. `rdma` means that the VPC has a RoCE network profile. */
  subnets: { network: string; name: string; ipCidrRange: string; mtu: number; rdma: boolean }[];
}

export interface ClusterEndpoint {
  /** `127.0.0.1:PORT`, where GKE gives an address. */
  endpoint: string;
  caPem: string;
}

/** The Kubernetes side of the sandbox, as the cloud drives it. */
export interface ClusterHost {
  /** Starts the control plane if it is not running, and brings the nodes in line. Called after every change. */
  apply(cluster: HostedCluster): Promise<ClusterEndpoint>;
  /** Stops the control plane and forgets all that was in it. */
  remove(): Promise<void>;
}
