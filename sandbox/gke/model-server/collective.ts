import { endGbps, reachable } from "../hardware/fabric.js";
import type { Nic } from "../hardware/nic.js";
import { parseOptions } from "../runtime/options.js";
import { sleepSeconds, type Process } from "../runtime/process.js";
import { cudaDevices } from "../tools/cuda.js";
import { meet, Meeting } from "./meeting.js";

const OPTIONS = {
  rendezvous: "--rendezvous=",
  ranks: "--ranks=",
  firstRank: "--first-rank=",
  localRanks: "--local-ranks=",
  bytes: "--bytes=",
  timeoutSeconds: "--timeout-seconds=",
};
const SOCKET_GBPS = 2.1;
const RING_EFFICIENCY = 0.8;
const STEP_SECONDS = 40e-6;

/** The pods that have joined, and how many ranks each brought. */
type Members = Map<Process, number>;

function emit(process: Process, event: string, fields: object = {}): void {
  process.out(`\nCOLLECTIVE ${JSON.stringify({ event, ...fields })}\n`);
}

function ncclNics({ container, env }: Process): Nic[] {
  const off =
    Number(env.NCCL_IB_DISABLE) > 0 || env.NCCL_NET === "Socket" || container.node.has("nccl-socket-fallback");
  return off ? [] : container.links.map(({ nic }) => nic).filter(({ up }) => up);
}

/** Rank 0's part. Gives the exit code of all. */
function reduce(leader: Process, members: Process[], ranks: number, sizes: number[]): number {
  const nics = members.map(ncclNics);
  const onRdma = nics.every((own) => own.length > 0);
  const apart =
    onRdma && nics.some((own) => !own.some((nic) => nics[0]?.some((other) => nic === other || reachable(nic, other))));
  if (apart) {
    emit(leader, "error", { message: "DistBackendError: NCCL error: ncclRemoteError: Got completion with error 12" });
    return 1;
  }
  const podGbps = (own: Nic[]) => own.length * Math.min(...own.map((nic) => endGbps({ nic })));
  const peak = onRdma ? (Math.min(...nics.map(podGbps)) / 8) * RING_EFFICIENCY : SOCKET_GBPS;
  const wrong = members.some(({ container }) => container.node.has("nccl-wrong-values")) ? 2 : 0;
  const share = (2 * (ranks - 1)) / ranks;
  for (const bytes of sizes) {
    const algorithmGBps = bytes / (STEP_SECONDS + (bytes * share) / (peak * 1e9)) / 1e9;
    emit(leader, "row", { bytes, algorithmGBps, busGBps: algorithmGBps * share, wrong });
  }
  return 0;
}

async function lead(
  process: Process,
  meeting: Meeting<Members>,
  ranks: number,
  sizes: number[],
  seconds: number,
): Promise<void> {
  const joined = () => [...meeting.host.values()].reduce((sum, count) => sum + count, 0);
  for (let waited = 0; joined() < ranks && waited < seconds; waited += 0.5) await sleepSeconds(process, 0.5);
  meeting.end(joined() === ranks ? reduce(process, [...meeting.host.keys()], ranks, sizes) : 1);
}

/** Stands for python/collective.py. */
export async function collective(process: Process): Promise<number> {
  const { options } = parseOptions(process, OPTIONS, { code: 2 });
  const { hostname: host, port } = new URL(options.rendezvous ?? "");
  const [localRanks, seconds] = [Number(options.localRanks), Number(options.timeoutSeconds)];
  if (cudaDevices(process).length < localRanks) {
    emit(process, "error", { message: "RuntimeError: CUDA error: invalid device ordinal" });
    return 1;
  }
  if (process.env.NCCL_DEBUG === "INFO") {
    const network = ncclNics(process).length > 0 ? "IB" : "Socket";
    process.out(
      `${process.container.pod.hostname}:${process.pid}:${process.pid} [0] NCCL INFO Using network ${network}\n`,
    );
  }
  let code: number | undefined;
  if (options.firstRank === "0") {
    const meeting = new Meeting<Members>("collective", new Map([[process, localRanks]]));
    const sizes = (options.bytes ?? "").split(",").map(Number);
    [code] = await Promise.all([
      meeting.serve(process, Number(port), seconds),
      lead(process, meeting, Number(options.ranks), sizes, seconds),
    ]);
  } else {
    const meeting = await meet<Members>(process, "collective", { host, port: Number(port) }, seconds);
    meeting?.host.set(process, localRanks);
    code = await meeting?.outcome(process);
  }
  if (code === 0) emit(process, "done");
  return code ?? 1;
}
