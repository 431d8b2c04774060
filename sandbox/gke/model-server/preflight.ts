import { Failure, untilKilled, type Process } from "../runtime/process.js";
import { spawn } from "../runtime/spawn.js";
import { servingPort } from "./vllm.js";

const SHOWN = /^((NCCL|UCX|NIXL|CUDA|VLLM|LLMD_PREFLIGHT)_(?!.*(TOKEN|KEY|SECRET)).*|PATH|HOSTNAME)$/;
const COMMANDS = ["nvidia-smi", "nvidia-smi topo -m", "nvidia-smi nvlink --status", "lscpu", "lspci -tv"];

/** The server that holds vLLM's port. */
export class PausedPreflight {
  readonly released = Promise.withResolvers<void>();

  constructor(private readonly info: string) {}

  get(route: string): string {
    if (route === "/info") return this.info;
    if (route !== "/exit") return '{"status":"ok"}\n';
    this.released.resolve();
    return '{"status":"shutting down"}\n';
  }
}

async function diagnostics({ container, env }: Process): Promise<string> {
  const variables = Object.entries(env).map(([name, value]) => `${name}=${SHOWN.test(name) ? value : "<redacted>"}`);
  const sections = [["environment", variables.sort().join("\n")]];
  for (const command of COMMANDS) {
    const { stdout, stderr } = await container.exec(command.split(" "));
    sections.push([command, (stdout + stderr).trimEnd()]);
  }
  const ports = container.links.map(({ nic }) => `${nic.verbsName}:1  ${nic.up ? "4: ACTIVE" : "1: DOWN"}`);
  sections.push(["rdma", ports.join("\n") || "(this container can open no RDMA device)"]);
  return sections.map(([title, body]) => `===== ${title} =====\n${body}\n`).join("\n");
}

function rdmaProblems({ container, env }: Process): string[] {
  return [
    ...(container.links.length === 0 ? ["This container can open no RDMA device."] : []),
    ...container.links
      .filter(({ nic }) => !nic.up)
      .map(({ nic }) => `${nic.verbsName} port 1 is not active (1: DOWN).`),
    ...(env.UCX_TLS && !/^\^|\b(all|ib|rc|dc)/.test(env.UCX_TLS)
      ? [`UCX_TLS=${env.UCX_TLS} allows no RDMA transport.`]
      : []),
    ...(Number(env.NCCL_IB_DISABLE) > 0 ? [`NCCL_IB_DISABLE=${env.NCCL_IB_DISABLE} puts NCCL on TCP.`] : []),
    ...(container.can("IPC_LOCK") ? [] : ["Memory cannot be pinned for RDMA."]),
  ];
}

async function hold(process: Process, firstPort: number, info: string): Promise<void> {
  const { pod } = process.container;
  let port = firstPort;
  while (pod.listeners.has(port)) port += 1;
  const server = new PausedPreflight(info);
  process.out("=== Preflight checks PAUSED: waiting for /exit before allowing regular pod startup ===\n");
  process.out(`Preflight server listening on :${port}\n`);
  await pod.listen(port, server, () => untilKilled(process.signal, server.released.promise));
  process.out("Shutting down preflight server...\n");
}

/** Stands for python/preflight.py. `args` are those after the script's path. */
export async function preflight(process: Process, args: string[]): Promise<number> {
  const { env } = process;
  const command = args.includes("--") ? args.slice(args.indexOf("--") + 1) : [];
  const mode = args[0] === "--info" ? "" : (env.LLMD_PREFLIGHT_CHECKS ?? "").trim().toLowerCase();
  process.out(`=== llm-d-preflight-checks.py starting ===\nLLMD_PREFLIGHT_CHECKS='${mode}' (mode='${mode}')\n`);
  const info = await diagnostics(process);
  process.out(`${info}\n`);
  const problems = mode === "strict" || env.LLMD_PREFLIGHT_STRICT === "1" ? rdmaProblems(process) : [];
  if (problems.length > 0) throw new Failure(["=== Preflight checks FAILED ===", ...problems].join("\nFAIL: "));
  if (mode === "pause")
    await hold(process, Number(args[0]) || Number(env.VLLM_INFERENCE_PORT) || servingPort(command), info);
  process.out("Continuing...\n");
  return command.length > 0 ? spawn(process, command) : 0;
}
