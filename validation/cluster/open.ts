import { API, findPath, withQuery } from "./api-paths.js";
import { ApiError, type Cluster, type Kind, type Kinds, type Query } from "./cluster.js";
import { exec, LARGEST_OUTPUT_BYTES } from "./exec.js";
import type { Transport } from "./transport.js";

const PAGE_SIZE = 500;
const METADATA_ONLY = { accept: "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json" };

interface Page<K extends Kind> {
  items?: Kinds[K][];
  metadata?: { continue?: string };
}

async function tolerating<T>(status: number, request: Promise<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (error instanceof ApiError && error.status === status) return undefined;
    throw error;
  }
}

async function list<K extends Kind>(transport: Transport, kind: K, query: Query): Promise<Kinds[K][]> {
  const { namespace, metadataOnly, ...selectors } = query;
  const items: Kinds[K][] = [];
  let next: string | undefined;
  do {
    const path = withQuery(findPath(kind, { namespace }), { ...selectors, limit: PAGE_SIZE, continue: next });
    const reply = transport.send("GET", path, undefined, metadataOnly ? METADATA_ONLY : {});
    const page = JSON.parse((await tolerating(404, reply)) ?? "{}") as Page<K>;
    for (const item of page.items ?? []) {
      // Often most of an object's size.
      delete item.metadata?.managedFields;
      items.push(item);
    }
    next = page.metadata?.continue || undefined;
  } while (next);
  return items;
}

/** The cluster at the other end of a transport. */
export function openCluster(transport: Transport, names: Pick<Cluster, "description" | "namespace">): Cluster {
  const typed = (kind: Kind, object: object) => ({ ...object, apiVersion: API[kind][0], kind });
  return {
    ...names,
    get requests() {
      return transport.requests;
    },
    list: (kind, query = {}) => list(transport, kind, query),
    async get(kind, ref) {
      const body = await tolerating(404, transport.send("GET", findPath(kind, ref)));
      return body === undefined ? undefined : (JSON.parse(body) as Kinds[typeof kind]);
    },
    async create(kind, object) {
      const path = findPath(kind, { namespace: object.metadata?.namespace });
      await tolerating(409, transport.send("POST", path, typed(kind, object)));
    },
    async replace(kind, object) {
      await transport.send("PUT", findPath(kind, object.metadata), typed(kind, object));
    },
    async patch(kind, ref, patch) {
      await transport.send("PATCH", [findPath(kind, ref), ref.subresource ?? []].flat().join("/"), patch);
    },
    async delete(kind, target) {
      const labelSelector = "labelSelector" in target ? target.labelSelector : undefined;
      const path = withQuery(findPath(kind, target), { labelSelector, propagationPolicy: "Background" });
      await tolerating(404, transport.send("DELETE", path));
    },
    async evict(pod) {
      const eviction = { apiVersion: "policy/v1", kind: "Eviction", metadata: pod };
      await tolerating(404, transport.send("POST", `${findPath("Pod", pod)}/eviction`, eviction));
    },
    exec: (pod, argv, options) => exec(transport, pod, argv, options),
    logs(pod, { tailLines } = {}) {
      const query = { container: pod.container, tailLines, limitBytes: LARGEST_OUTPUT_BYTES };
      return transport.send("GET", withQuery(`${findPath("Pod", pod)}/log`, query));
    },
    close: () => transport.close(),
  };
}
