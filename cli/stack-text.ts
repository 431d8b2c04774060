import type { ModelServer, StackStatus } from "../stacks/automation/index.js";
import type { PoolChange, Review } from "../stacks/review/index.js";
import { oneLine } from "../validation/report/escape.js";

const MOST_SERVERS_LISTED = 20;

function section(title: string, lines: string[]): string[] {
  return lines.length === 0 ? [] : [title, ...lines.map((line) => `  ${line}`)];
}

function describePool({ name, action, before, after, nodesLost }: PoolChange): string {
  const size = (side: PoolChange["before"]) => (side ? `${side.nodes} x ${side.machineType}` : "none");
  const sizes = size(before) === size(after) ? size(after) : `${size(before)} -> ${size(after)}`;
  return `${name}: ${action}, ${sizes}${nodesLost > 0 ? `; gives up ${nodesLost} of its nodes` : ""}`;
}

export function describeReview({ cluster, gpus, tpuChips, pools, gates, resources, warnings, errors }: Review): string {
  const changes = resources.map(({ action, type, name, properties }) => {
    const what = action === "create" || properties.length === 0 ? "" : ` (${properties.join(", ")})`;
    return `${action.padEnd(7)} ${type}  ${name}${what}`;
  });
  const isEmpty = resources.length + gates.length + errors.length === 0;
  return [
    `Cluster ${cluster.name} in project ${cluster.project}, region ${cluster.region}`,
    ...section("Resources", changes),
    ...section("Pools", pools.map(describePool)),
    ...section(
      "Gates that will run",
      gates.map(({ name }) => name),
    ),
    `GPUs: ${gpus.before} now, ${gpus.after} after`,
    ...(tpuChips.before + tpuChips.after > 0 ? [`TPU chips: ${tpuChips.before} now, ${tpuChips.after} after`] : []),
    ...section("Warnings", warnings),
    ...section("Errors", errors),
    ...(isEmpty ? ["No changes."] : []),
  ].join("\n");
}

export function describeModelServers(servers: ModelServer[] | undefined): string {
  if (!servers) return "Model servers: unknown, as the cluster could not be asked.";
  if (servers.length === 0) return "No model servers are running.";
  const listed = servers.slice(0, MOST_SERVERS_LISTED);
  const lines = listed.map(({ namespace, pod, node }) => oneLine(`${namespace}/${pod} on ${node}`));
  if (servers.length > listed.length) lines.push(`and ${servers.length - listed.length} more`);
  return section(`Model servers still running: ${servers.length}`, lines).join("\n");
}

export function describeContents({ resources, pools, modelServers }: StackStatus): string {
  if (resources.length === 0) return "The stack holds no resources.";
  return [
    ...section(
      "Resources",
      resources.map(({ type, name }) => `${type}  ${name}`),
    ),
    ...section(
      "Pools",
      pools.map(({ name, nodes, machineType, gpus }) => `${name}: ${nodes} x ${machineType}, ${gpus} GPUs`),
    ),
    describeModelServers(modelServers),
  ].join("\n");
}
