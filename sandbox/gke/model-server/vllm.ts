import type { Container } from "../runtime/container.js";
import type { Entry } from "../runtime/files.js";
import { Failure, lines, pause, type Process } from "../runtime/process.js";
import { cudaDevices } from "../tools/cuda.js";
import { countRead, protocolTables, startupWarnings, ucxPath, type UcxEnd } from "./ucx.js";

/** On a pod: `idle` means that no requests reach it. */
const LOAD_ANNOTATION = "llmd-gke.dev/sandbox-load";
const TICK_MILLISECONDS = 100;
/** For each decode pod. The first is held to what the path can carry. */
const KV_BYTES_PER_SECOND = 400e6;
const HTTP_BYTES_PER_SECOND = 1.5e6;

export class ModelServer implements UcxEnd {
  readonly gpu;
  readonly loggedPeers = new WeakSet<ModelServer>();

  constructor(readonly process: Process) {
    [this.gpu] = cudaDevices(process);
  }

  label(name: "role" | "model"): string | undefined {
    return this.process.container.pod.spec.labels?.[`llm-d.ai/${name}`];
  }
}

const servers = new WeakMap<Container, ModelServer>();

function prefillPeers(decode: ModelServer): ModelServer[] {
  const { pod } = decode.process.container;
  return pod.fleet.pods
    .filter(({ namespace }) => namespace === pod.namespace)
    .flatMap(({ containers }) => [...containers.values()].flatMap((container) => servers.get(container) ?? []))
    .filter((peer) => peer.label("role") === "prefill" && peer.label("model") === decode.label("model"));
}

/** A decode pod reads KV caches from every prefill pod, over whatever UCX would choose for the two. */
function carryLoad(server: ModelServer, seconds: number): void {
  const { process } = server;
  const { pod } = process.container;
  if (pod.spec.annotations?.[LOAD_ANNOTATION] === "idle") return;
  pod.eth0.tx_bytes += Math.round(HTTP_BYTES_PER_SECOND * seconds);
  pod.eth0.rx_bytes += Math.round(HTTP_BYTES_PER_SECOND * seconds);
  const peers = server.label("role") === "decode" ? prefillPeers(server) : [];
  for (const peer of peers) {
    const path = ucxPath(server, peer);
    if (!path) continue;
    if (!server.loggedPeers.has(peer)) process.out(protocolTables(server, path, "READ"));
    server.loggedPeers.add(peer);
    const rate = Math.min(KV_BYTES_PER_SECOND, path.gigabytesPerSecond * 1e9) / peers.length;
    countRead(path, process, peer.process, rate * seconds);
  }
}

export function servingPort(args: string[]): number {
  return Number(/--port[= ](\d+)/.exec(args.join(" "))?.[1] ?? 8000);
}

export async function vllm(process: Process): Promise<number> {
  const server = new ModelServer(process);
  if (!server.gpu) throw new Failure("RuntimeError: Failed to infer device type");
  // vLLM logs its arguments, an API key among them.
  process.out(`INFO [utils.py] non-default args: ${JSON.stringify(process.args)}\n${startupWarnings(process)}`);
  await process.container.pod.listen(servingPort(process.args), server, async () => {
    process.out("INFO:     Application startup complete.\n");
    servers.set(process.container, server);
    try {
      for (let last = performance.now(); ;) {
        await pause(process, TICK_MILLISECONDS);
        const now = performance.now();
        carryLoad(server, (now - last) / 1000);
        last = now;
      }
    } finally {
      servers.delete(process.container);
    }
  });
  throw new Failure("OSError: [Errno 98] Address already in use");
}

function mappedLibraries(server: ModelServer | undefined): string[] {
  const system = ["/usr/lib/x86_64-linux-gnu/libc.so.6"];
  if (!server) return system;
  // The fault stands for a UCX that was built without verbs. NIXL's wheel renames the libraries that it bundles.
  const verbs = server.process.container.node.has("ucx-tcp-fallback")
    ? []
    : ["/opt/nixl_cu12.libs/libibverbs-1de1263b.so.1"];
  return [...system, "/usr/local/nvidia/lib64/libcuda.so.1", ...verbs];
}

/** The server stands as the container's first process, with whatever a start-up script exported. */
export function serverProcessFiles(container: Container): Record<string, Entry> {
  const owner = container.spec.target ?? container;
  const server = () => servers.get(owner);
  const mapping = (path: string) => `7f3a1c000000-7f3a1c200000 r-xp 00000000 00:2f 1337 ${path}`;
  return {
    "/proc/1/comm": () => (server() ? "vllm\n" : "sh\n"),
    "/proc/1/maps": () => lines(mappedLibraries(server()).map(mapping)),
    "/proc/1/environ": () =>
      Object.entries(server()?.process.env ?? owner.env)
        .map(([name, value]) => `${name}=${value}\0`)
        .join(""),
  };
}
