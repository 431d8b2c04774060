import type { Cluster } from "./cluster.js";
import type { DeviceRoute } from "./device-route.js";
import { MANAGED_BY, PROBE_NAMESPACE, PROBE_PRIORITY_CLASS } from "./probe-names.js";

/** Below -10, where the cluster autoscaler stops adding nodes for a pod. */
const PROBE_PRIORITY = -100;

/** Creates what probes need and a cluster lacks. Each is looked up first, so that an administrator can provide it. */
export async function prepareForProbes(cluster: Cluster, { claim }: DeviceRoute): Promise<void> {
  if (!(await cluster.get("Namespace", { name: PROBE_NAMESPACE }))) {
    // Host paths and IPC_LOCK are beyond the baseline profile.
    const labels = { ...MANAGED_BY, "pod-security.kubernetes.io/enforce": "privileged" };
    await cluster.create("Namespace", { metadata: { name: PROBE_NAMESPACE, labels } });
  }
  if (!(await cluster.get("PriorityClass", { name: PROBE_PRIORITY_CLASS }))) {
    await cluster.create("PriorityClass", {
      metadata: { name: PROBE_PRIORITY_CLASS, labels: MANAGED_BY },
      description: "llmd-gke's probes never preempt a pod and never add a node.",
      value: PROBE_PRIORITY,
      preemptionPolicy: "Never",
    });
  }
  if (claim === undefined) return;
  await cluster.create("ResourceClaimTemplate", {
    metadata: { name: claim.template, namespace: PROBE_NAMESPACE, labels: MANAGED_BY },
    spec: { spec: { devices: claim.devices } },
  });
}
