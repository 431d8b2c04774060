import { stringify } from "yaml";

export interface ApiEndpoint {
  /** An address or a DNS name, with no scheme. */
  host: string;
  /** In base64. A DNS endpoint has a public certificate, and fails against the cluster's own authority. */
  caCertificate?: string;
}

/** It holds no token: the plugin asks gcloud for a fresh one on each use. */
export function kubeconfigFor(project: string, location: string, cluster: string, endpoint: ApiEndpoint): string {
  const name = `gke_${project}_${location}_${cluster}`;
  const exec = {
    apiVersion: "client.authentication.k8s.io/v1beta1",
    command: "gke-gcloud-auth-plugin",
    installHint: "Install it with `gcloud components install gke-gcloud-auth-plugin`.",
    provideClusterInfo: true,
  };
  return stringify(
    {
      apiVersion: "v1",
      kind: "Config",
      clusters: [
        { name, cluster: { server: `https://${endpoint.host}`, "certificate-authority-data": endpoint.caCertificate } },
      ],
      users: [{ name, user: { exec } }],
      contexts: [{ name, context: { cluster: name, user: name } }],
      "current-context": name,
    },
    { lineWidth: 0 },
  );
}
