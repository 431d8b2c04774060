import { reconcile } from "../container/reconcile.js";
import type { InstanceGroup } from "../container/types.js";
import { invalid, notFound } from "../http/api-error.js";
import { page, route, type Route } from "../http/route.js";
import { lastSegment, type Json } from "../json.js";
import { computeLink } from "../locations.js";
import type { CloudState } from "../state.js";
import { finishedOperation } from "./operations.js";

function describe({ path, targetSize, running }: InstanceGroup): Json {
  return {
    name: lastSegment(path),
    selfLink: computeLink(path),
    zone: computeLink(path.split("/", 4).join("/")),
    instanceGroup: computeLink(path.replace("instanceGroupManagers", "instanceGroups")),
    targetSize,
    currentActions: { none: running, creating: targetSize - running, deleting: 0 },
    status: { isStable: running === targetSize },
  };
}

/** The managed instance groups behind the node pools. Only these tell how many nodes a pool has. */
export function instanceGroupRoutes(state: CloudState): Route[] {
  const base = "projects/{project}/zones/{zone}/instanceGroupManagers";
  const groups = () => state.cluster?.pools.flatMap((pool) => pool.groups) ?? [];
  function groupAt(path: string): InstanceGroup {
    const group = groups().find((candidate) => candidate.path === path);
    if (!group) throw notFound(`The resource '${path}' was not found`);
    return group;
  }
  return [
    route(`GET ${base}`, "compute.instanceGroupManagers.list", ({ path, query }) => {
      const inZone = groups().filter((group) => group.path.startsWith(`${path}/`));
      return page(inZone.map(describe), query);
    }),
    route(`GET ${base}/{name}`, "compute.instanceGroupManagers.get", ({ path }) => describe(groupAt(path))),
    route(`POST ${base}/{name}/listManagedInstances`, "compute.instanceGroupManagers.list", ({ path }) => {
      const group = groupAt(path.replace(/\/\w+$/, ""));
      const instance = (index: number) => ({
        name: lastSegment(group.path).replace(/grp$/, String(index)),
        ...(index < group.running
          ? { instanceStatus: "RUNNING", currentAction: "NONE" }
          : { currentAction: "CREATING" }),
      });
      return { managedInstances: Array.from({ length: group.targetSize }, (_, index) => instance(index)) };
    }),
    route(`POST ${base}/{name}/resize`, "compute.instanceGroupManagers.update", async ({ path, query }) => {
      const group = groupAt(path.replace(/\/\w+$/, ""));
      if (!/^\d+$/.test(query.get("size") ?? "")) throw invalid("Required field 'size' not specified");
      group.targetSize = Number(query.get("size"));
      await reconcile(state);
      return finishedOperation(state, "compute.instanceGroupManagers.resize", group.path);
    }),
  ];
}
