import { explainFailure } from "../../../benchmarks/signatures.js";
import { dataPathOf, type DataPath } from "../../../benchmarks/ucx/data-path.js";
import { parseUcxLog } from "../../../benchmarks/ucx/parse.js";
import type { Memory, Reading } from "./types.js";

export function sizeName(bytes: number): string {
  const power = [3, 2, 1].find((each) => bytes % 1024 ** each === 0) ?? 0;
  return `${bytes / 1024 ** power}${"BKMG"[power]}`;
}

export function unmeasured(message: string): Reading {
  return { figures: {}, problem: { status: "inconclusive", message } };
}

export function failed(message: string, output: string): Reading {
  const [known] = explainFailure(output);
  const fix = known?.fix ?? "Run `llmd-gke check` once the nodes are free: it names the NIC at fault.";
  return { figures: {}, problem: { status: "fail", message: known ? `${message}. ${known.cause}` : message, fix } };
}

export function pathOfRead(output: string, memory: Memory): DataPath {
  return dataPathOf(parseUcxLog(output), { operation: "READ", memory });
}

/** A transfer that is fast enough is still wrong if it did not use RDMA. */
export function pathProblem({ kind, description }: DataPath): Reading["problem"] {
  if (kind === "unknown") return { status: "inconclusive", message: description };
  if (kind === "rdma" || kind === "local") return undefined;
  const message = `the transfer was ${kind === "tcp" ? "not RDMA" : "copied through host memory"}: ${description}`;
  return {
    status: "fail",
    message,
    fix: "Give both pods RDMA NICs, and remove UCX_TLS and UCX_NET_DEVICES from them.",
  };
}
