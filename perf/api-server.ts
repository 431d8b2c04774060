import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import type { KubernetesObject, V1Node } from "@kubernetes/client-node";
import { WebSocketServer } from "ws";
import { serveExec } from "../sandbox/gke/kubelet/exec.js";
import type { SimulatedPool } from "./simulated-pool.js";

function route(request: IncomingMessage) {
  const { pathname, searchParams } = new URL(request.url ?? "", "http://127.0.0.1");
  const rest = pathname.replace(/^\/(api\/v1|apis\/[^/]+\/[^/]+)\//, "").replace(/^namespaces\/[^/]+\//, "");
  const [plural = "", name] = rest.split("/");
  return { plural, name, query: searchParams };
}

function selected(objects: Map<string, KubernetesObject>, query: URLSearchParams): KubernetesObject[] {
  const terms = (query.get("labelSelector") ?? "")
    .split(",")
    .filter(Boolean)
    .map((term) => term.split("="));
  return [...objects.values()].filter(({ metadata }) =>
    terms.every(([key = "", value]) =>
      value === undefined ? key in (metadata?.labels ?? {}) : metadata?.labels?.[key] === value,
    ),
  );
}

/** What a watcher changes on a healthy node. */
function markNode(node: V1Node, { metadata, status }: V1Node): void {
  for (const key of ["labels", "annotations"] as const) Object.assign(node.metadata?.[key] ?? {}, metadata?.[key]);
  node.status?.conditions?.push(...(status?.conditions ?? []));
}

/** As much of the Kubernetes API as a check uses. The real one cannot schedule 720 nodes' claims on a small machine. */
export async function serveApi(pool: SimulatedPool): Promise<{ url: string; close(): void }> {
  const store = new Map<string, Map<string, KubernetesObject>>();
  const listObjects = (plural: string) => store.get(plural) ?? store.set(plural, new Map()).get(plural)!;
  const put = (plural: string, object: KubernetesObject) =>
    listObjects(plural).set(object.metadata?.name ?? "", object);
  for (const [plural, objects] of Object.entries(pool.objects())) for (const object of objects) put(plural, object);
  for (const { metadata } of listObjects("resourceslices").values())
    Object.assign(metadata ?? {}, { uid: randomUUID(), resourceVersion: "1" });

  async function answer(request: IncomingMessage): Promise<[status: number, body: unknown]> {
    const { plural, name, query } = route(request);
    const objects = listObjects(plural);
    if (request.method === "GET" && name !== undefined) return objects.has(name) ? [200, objects.get(name)] : [404, {}];
    if (request.method === "GET") {
      const all = selected(objects, query);
      const from = Number(query.get("continue"));
      const to = from + Number(query.get("limit") ?? all.length);
      const partial = request.headers.accept?.includes("as=PartialObjectMetadataList");
      const items = all.slice(from, to).map((object) => (partial ? { metadata: object.metadata } : object));
      return [200, { items, metadata: { continue: to < all.length ? String(to) : "" } }];
    }
    if (request.method === "DELETE") {
      const names = name === undefined ? selected(objects, query).map(({ metadata }) => metadata?.name ?? "") : [name];
      for (const gone of names) {
        objects.delete(gone);
        if (plural === "jobs" || plural === "pods") {
          listObjects("pods").delete(gone);
          pool.stop(gone);
        }
      }
      return [200, {}];
    }
    const object = (await json(request)) as KubernetesObject;
    if (request.method === "PATCH") {
      if (plural === "nodes") markNode(objects.get(name ?? "") ?? {}, object);
      return [objects.has(name ?? "") ? 200 : 404, {}];
    }
    if (request.method === "POST" && objects.has(object.metadata?.name ?? "")) return [409, {}];
    put(plural, object);
    if (plural === "jobs") put("pods", pool.start(object));
    return [200, object];
  }

  const server = createServer((request, response) => {
    void answer(request).then(([status, body]) => response.writeHead(status).end(JSON.stringify(body)));
  });
  new WebSocketServer({ server }).on("connection", (socket, request) => {
    const { name = "", query } = route(request);
    const container = pool.containers.get(name)?.pod.containers.get(query.get("container") ?? "");
    // The API server renames these for the kubelet.
    query.set("output", "1");
    query.set("error", "1");
    if (container) void serveExec(socket, container, query, false);
    else socket.terminate();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close() {
      server.close().closeAllConnections();
      pool.stopAll();
    },
  };
}
