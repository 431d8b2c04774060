import type { Cluster } from "../validation/gather/cluster.js";

/** The client is loaded here and no sooner, so that a preview that needs none does not pay for it. */
export async function withCluster<T>(
  kubeconfig: string,
  work: (api: Cluster) => Promise<T>,
  patience: "patient" | "hasty" = "patient",
): Promise<T> {
  const { connect, HASTY } = await import("../validation/gather/connect.js");
  const api = connect({ kubeconfigText: kubeconfig }, patience === "hasty" ? HASTY : undefined);
  try {
    return await work(api);
  } finally {
    api.close();
  }
}
