import { writeFileSync } from "node:fs";
import { join } from "node:path";

export const CRITICAL_SCOPE = {
  scopeName: "PriorityClass",
  operator: "In",
  values: ["system-node-critical", "system-cluster-critical"],
};

/** GKE's own rule: a pod of a critical priority class needs a quota for that class in its namespace. */
const ADMISSION = {
  apiVersion: "apiserver.config.k8s.io/v1",
  kind: "AdmissionConfiguration",
  plugins: [
    {
      name: "ResourceQuota",
      configuration: {
        apiVersion: "apiserver.config.k8s.io/v1",
        kind: "ResourceQuotaConfiguration",
        limitedResources: [{ resource: "pods", matchScopes: [CRITICAL_SCOPE] }],
      },
    },
  ],
};

/** What kube-apiserver needs to work with the simulated nodes. Writes one file into `dir`. */
export function apiServerFlags(dir: string): string[] {
  const admissionFile = join(dir, "admission.json");
  writeFileSync(admissionFile, JSON.stringify(ADMISSION));
  return [
    `--admission-control-config-file=${admissionFile}`,
    "--allow-privileged=true",
    "--disable-admission-plugins=TaintNodesByCondition",
    "--kubelet-preferred-address-types=InternalIP",
    // Exec then reaches the kubelet as a WebSocket, and not as SPDY.
    "--feature-gates=TranslateStreamCloseWebsocketRequests=false",
  ];
}
