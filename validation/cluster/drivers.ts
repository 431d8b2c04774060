import type { KubernetesObject } from "@kubernetes/client-node";
import { devicesByNode } from "../../benchmarks/resourceslice/devices.js";
import { DRA_DRIVERS } from "../../platform/labels.js";
import type { Cluster } from "./cluster.js";

const GPU_SLICES = { fieldSelector: `spec.driver=${DRA_DRIVERS.gpu}` };

type Drivers = Map<string, string | null | undefined>;

/** UIDs are unique across clusters, so one memory serves them all. */
let latest: { revision: string; drivers: Drivers } | undefined;

/** Differs once any of the objects has changed, come or gone. Undefined where that cannot be told. */
function nameRevision(objects: KubernetesObject[]): string | undefined {
  const marks = objects.flatMap(({ metadata }) => [metadata?.uid, metadata?.resourceVersion]);
  return marks.length > 0 && marks.every(Boolean) ? marks.join() : undefined;
}

/**
 * By node, the driver's version that NVIDIA's DRA plugin publishes now. A run asks before and after each gate, and the
 * slices are large, so they are fetched again only once their metadata has changed.
 */
export async function readPublishedDrivers(cluster: Cluster): Promise<Drivers> {
  const known = latest;
  if (known) {
    const heads = await cluster.list("ResourceSlice", { ...GPU_SLICES, metadataOnly: true });
    if (nameRevision(heads) === known.revision) return known.drivers;
  }
  const slices = await cluster.list("ResourceSlice", GPU_SLICES);
  const drivers = new Map([...devicesByNode(slices, 1)].map(([node, { gpus }]) => [node, gpus[0]?.driverVersion]));
  const revision = nameRevision(slices);
  latest = revision === undefined ? undefined : { revision, drivers };
  return drivers;
}
