import type { Machine } from "./machines.js";
import { GIB_DEFAULT_VERSION } from "./versions.js";

const GIB = "us-docker.pkg.dev/gce-ai-infra/gpudirect-gib";
const RDMA_TOOLS = "ghcr.io/llm-d/llm-d-rdma-tools:v0.7.0";

export type ImageRole = "perftest" | "nccl" | "iperf3" | "serving" | "gib" | "pause" | "asapd";

/** nixlbench has no official image, so it has no default. */
export type OptionalImageRole = "nixlbench";

export type ImageSettings = Partial<Record<ImageRole | OptionalImageRole | "mirror", string>>;

function ncclImage(machine?: Machine): string {
  if (machine?.family === "a4x-max") return `${GIB}/nccl-gib-a4x-max-arm64:v1.1.1`;
  return `${GIB}/nccl-plugin-gib-diagnostic${machine?.arch === "arm64" ? "-arm64" : ""}:v1.1.0`;
}

const DEFAULTS: Record<ImageRole, (machine?: Machine) => string> = {
  // llm-d's tools image is not known to be built for arm64; Google's diagnostic image has perftest there.
  perftest: (machine) => (machine?.arch === "arm64" ? ncclImage(machine) : RDMA_TOOLS),
  nccl: ncclImage,
  iperf3: (machine) => (machine?.arch === "arm64" ? "docker.io/networkstatic/iperf3:multiarch" : RDMA_TOOLS),
  serving: () => "docker.io/vllm/vllm-openai:v0.31.0",
  gib: (machine) => `${GIB}/nccl-plugin-gib${machine?.arch === "arm64" ? "-arm64" : ""}:${GIB_DEFAULT_VERSION}`,
  pause: () => "gke.gcr.io/pause:3.8",
  asapd: () => "us-docker.pkg.dev/gce-ai-infra/asapd-lite/asapd-lite:v0.0.8",
};

/** The image with its registry host swapped for the mirror, if there is one. */
export function mirrored(image: string, mirror: string | undefined): string {
  return mirror === undefined ? image : `${mirror}/${image.slice(image.indexOf("/") + 1)}`;
}

/** The user's own image as given, else the default for the machine, from the mirror if there is one. */
export function imageFor(role: ImageRole, machine: Machine | undefined, settings: ImageSettings = {}): string {
  return settings[role] ?? mirrored(DEFAULTS[role](machine), settings.mirror);
}
