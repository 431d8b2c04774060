import type { GkeCluster } from "../../google/gke.js";
import type { Finding } from "../../report/types.js";
import type { Context, PreflightCheck } from "../context.js";
import { activeProxySubnet, clusterFacts } from "../facts.js";
import { fail, pass, unknown } from "../findings.js";
import { overlappingRange } from "../subnet-ranges.js";

function* clusterMisfits({ config }: Context, cluster: GkeCluster): Iterable<Finding> {
  if (!clusterFacts(cluster).gatewayApi && !config.cluster.enableGatewayApi) {
    const fix = "Set llmd-gke:cluster.enableGatewayApi to true to let the stack turn it on. A destroy leaves it on.";
    yield fail(`The Gateway API is off in ${cluster.name}.`, fix);
  }
  if (!cluster.ipAllocationPolicy?.useIpAliases) {
    yield fail(
      `${cluster.name} is not VPC-native, which a gateway needs.`,
      "Use another cluster, or remove llmd-gke:gateway.",
    );
  }
  if (cluster.addonsConfig?.httpLoadBalancing?.disabled) {
    const fix = "Run `gcloud container clusters update` with --update-addons HttpLoadBalancing=ENABLED.";
    yield fail(`The HttpLoadBalancing add-on is off in ${cluster.name}.`, fix);
  }
}

function checkProxySubnet(context: Context): Finding {
  const { config, vpc } = context;
  if (vpc?.subnets.error) {
    return unknown(
      "whether the VPC has a proxy-only subnet",
      vpc.subnets.error,
      `roles/compute.networkViewer on project ${vpc.project}`,
    );
  }
  const active = activeProxySubnet(context);
  if (active) return pass(`Proxy-only subnet ${active.name} is active, and will be used.`);
  const older = activeProxySubnet(context, "INTERNAL_HTTPS_LOAD_BALANCER");
  if (older) {
    const command = `gcloud compute networks subnets update ${older.name} --region ${config.region} --project ${vpc?.project} --purpose REGIONAL_MANAGED_PROXY`;
    return fail(
      `Proxy-only subnet ${older.name} has the older purpose, which excludes the one that a gateway needs.`,
      `Run \`${command}\`.`,
    );
  }
  const { proxy } = config.network.ranges;
  const clash = vpc?.subnets.value?.find((subnet) => overlappingRange(subnet, proxy));
  if (clash)
    return fail(
      `The proxy-only range ${proxy} overlaps subnet ${clash.name}.`,
      "Change llmd-gke:network.ranges.proxy.",
    );
  return pass(`The VPC has no proxy-only subnet in ${config.region}, so the stack makes one at ${proxy}.`);
}

export const gateway: PreflightCheck = {
  id: "gateway",
  summary: "The gateway's prerequisites can be met",
  run(context) {
    const { config, cluster } = context;
    if (!config.gateway) return [];
    if (!config.cluster.existing) return [checkProxySubnet(context)];
    if (cluster.error)
      return [unknown("whether the Gateway API is on", cluster.error, "roles/container.clusterViewer")];
    return cluster.value ? [...clusterMisfits(context, cluster.value), checkProxySubnet(context)] : [];
  },
};
