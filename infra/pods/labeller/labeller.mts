// Copies a node's topology labels onto the model-server pods that run on it. Kubernetes itself copies only zone and
// region, and only from 1.35. This file runs in a stock Node image, so it imports nothing but Node.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

type Labels = Record<string, string>;

interface Item {
  metadata: { name: string; uid: string; labels?: Labels };
  spec: { nodeName?: string };
}

export interface LabellerSettings {
  namespace: string;
  selector: string;
  /** Each pod label, and the node label that it copies. */
  sources: Labels;
  tokenFile: string;
}

/** Keeps finished pods out of the list, so that a poll with nothing to do returns nothing. */
const DONE = "llmd-gke.dev/topology-copied";
/** A model server takes far longer than this to become ready, which is when the router reads its labels. */
const POLL_MILLISECONDS = 2000;

const { LABELLER_SETTINGS = "", KUBERNETES_SERVICE_HOST: host = "", KUBERNETES_SERVICE_PORT: port } = process.env;
const { namespace, selector, sources, tokenFile } = JSON.parse(LABELLER_SETTINGS) as LabellerSettings;
const api = `https://${host.includes(":") ? `[${host}]` : host}:${port}/api/v1`;
const pods = `${api}/namespaces/${namespace}/pods`;

async function call<T>(url: string, patch?: object): Promise<T> {
  const response = await fetch(url, {
    method: patch ? "PATCH" : "GET",
    body: patch ? JSON.stringify(patch) : null,
    headers: {
      // Read each time, since the kubelet rotates it.
      authorization: `Bearer ${readFileSync(tokenFile, "utf8").trim()}`,
      "content-type": "application/merge-patch+json",
    },
    signal: AbortSignal.timeout(30_000),
  });
  if (!response.ok) throw new Error(`${response.status} from ${url}: ${await response.text()}`);
  return (await response.json()) as T;
}

async function label({ metadata: { name, uid, labels: own = {} }, spec }: Item): Promise<void> {
  const { labels: node = {} } = (await call<Item>(`${api}/nodes/${spec.nodeName}`)).metadata;
  const labels: Labels = { [DONE]: "true" };
  for (const [target, source] of Object.entries(sources)) {
    // A label that the pod already has is left alone: its owner may select on it, and would drop the pod.
    if (!(target in own) && node[source] !== undefined) labels[target] = node[source];
  }
  // The uid makes the patch miss a newer pod of the same name, which may be on another node.
  await call(`${pods}/${name}`, { metadata: { uid, labels } });
  console.log(`labelled ${name} from ${spec.nodeName}`);
}

async function labelScheduledPods(): Promise<void> {
  const query = new URLSearchParams({ labelSelector: `${selector},!${DONE}`, fieldSelector: "spec.nodeName!=" });
  const { items } = await call<{ items: Item[] }>(`${pods}?${query.toString()}`);
  for (const pod of items) await label(pod).catch(console.error);
}

// A container's first process ignores SIGTERM unless it handles it.
process.on("SIGTERM", () => process.exit(0));
for (;;) {
  await labelScheduledPods().catch(console.error);
  await sleep(POLL_MILLISECONDS);
}
