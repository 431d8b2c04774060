import * as gcp from "@pulumi/gcp";
import * as pulumi from "@pulumi/pulumi";
import { DEFAULT_RANGES } from "../../config/index.js";
import { FIXED_NAME, madeFor } from "../component.js";

export interface ProxySubnetArgs {
  /** The VPC's project. */
  project: pulumi.Input<string>;
  region: string;
  /** The cluster's name, which begins the subnet's. */
  cluster: string;
  vpc: pulumi.Input<string>;
  range?: string;
}

export const proxySubnetName = (cluster: string): string => `${cluster}-proxy`;

/** The proxy-only subnet that a regional gateway needs. A VPC can have one active in each region. */
export class ProxySubnet extends pulumi.ComponentResource {
  readonly subnet: gcp.compute.Subnetwork;

  constructor(name: string, args: ProxySubnetArgs, opts?: pulumi.ComponentResourceOptions) {
    super("llmd-gke:index:ProxySubnet", name, {}, opts);
    const { project, region, cluster, vpc, range = DEFAULT_RANGES.proxy } = args;
    this.subnet = new gcp.compute.Subnetwork(
      name,
      {
        project,
        region,
        name: proxySubnetName(cluster),
        description: madeFor(cluster),
        network: vpc,
        ipCidrRange: range,
        purpose: "REGIONAL_MANAGED_PROXY",
        role: "ACTIVE",
      },
      { parent: this, ...FIXED_NAME },
    );
    this.registerOutputs({});
  }
}
