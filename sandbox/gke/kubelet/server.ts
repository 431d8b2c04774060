import { once } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import type { Duplex } from "node:stream";
import { text } from "node:stream/consumers";
import { generate } from "selfsigned";
import { WebSocketServer } from "ws";
import { reviewPod, WEBHOOK_PATH } from "../controllers/network-webhook.js";
import type { ContainerWorker } from "./container-worker.js";
import { serveExec } from "./exec.js";
import type { Kubelet } from "./kubelet.js";

const PROTOCOLS = ["v5.channel.k8s.io", "v4.channel.k8s.io"];

export interface KubeletServer {
  port: number;
  caPem: string;
  /** How many of the next exec streams to break off. */
  streamsToDrop: number;
  close(): Promise<void>;
}

/** Logs and exec for every node, and GKE's admission webhook, on one loopback port. */
export async function startKubeletServer(kubelet: Kubelet): Promise<KubeletServer> {
  const { cert, private: key } = await generate([{ name: "commonName", value: "sandbox-kubelet" }], {
    keyType: "ec",
    algorithm: "sha256",
    extensions: [{ name: "subjectAltName", altNames: [{ type: 7, ip: "127.0.0.1" }] }],
  });
  const route = (request: IncomingMessage, verb: string) => {
    const url = new URL(request.url ?? "", "https://127.0.0.1");
    const [, asked, namespace = "", pod = "", container = ""] = url.pathname.split("/");
    return { query: url.searchParams, worker: asked === verb ? kubelet.find(namespace, pod, container) : undefined };
  };
  const server = createServer({ cert, key }, (request, response) => {
    if (request.url?.startsWith(WEBHOOK_PATH)) return void serveWebhook(request, response);
    const { worker, query } = route(request, "containerLogs");
    if (worker) serveLogs(worker, query, response);
    else response.writeHead(404).end("container not found");
  });
  const sockets = new WebSocketServer({
    noServer: true,
    handleProtocols: (offered) => PROTOCOLS.find((name) => offered.has(name)) ?? false,
  });
  server.on("upgrade", (request: IncomingMessage, socket: Duplex, head: Buffer) => {
    const { worker, query } = route(request, "exec");
    const container = worker?.container;
    socket.on("error", () => {});
    if (!container) return void socket.end("HTTP/1.1 404 Not Found\r\nContent-Length: 19\r\n\r\ncontainer not found");
    const drop = handle.streamsToDrop > 0;
    handle.streamsToDrop -= Number(drop);
    sockets.handleUpgrade(request, socket, head, (stream) => void serveExec(stream, container, query, drop));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const handle: KubeletServer = {
    port: (server.address() as AddressInfo).port,
    caPem: cert,
    streamsToDrop: 0,
    async close() {
      for (const stream of sockets.clients) stream.terminate();
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
  return handle;
}

async function serveWebhook(request: IncomingMessage, response: ServerResponse): Promise<void> {
  try {
    const answer = JSON.stringify(reviewPod(await text(request)));
    response.writeHead(200, { "content-type": "application/json" }).end(answer);
  } catch (error) {
    response.writeHead(400).end(String(error));
  }
}

function serveLogs(worker: ContainerWorker, query: URLSearchParams, response: ServerResponse): void {
  const { waiting, running } = worker.state;
  if (waiting && waiting.reason !== "CrashLoopBackOff") {
    response.writeHead(400).end(`container "${worker.definition.name}" is waiting to start: ${waiting.reason}`);
    return;
  }
  const rows = worker.log.split(/(?<=\n)/);
  const tail = rows.slice(Math.max(0, rows.length - Number(query.get("tailLines") ?? Infinity))).join("");
  response
    .writeHead(200, { "content-type": "text/plain" })
    .write(tail.slice(0, Number(query.get("limitBytes") ?? Infinity)));
  if (!running || query.get("follow") !== "true") return void response.end();
  const write = (more: string) => void response.write(more);
  const end = () => void response.end();
  worker.on("log", write).once("state", end);
  response.on("close", () => worker.off("log", write).off("state", end));
}
