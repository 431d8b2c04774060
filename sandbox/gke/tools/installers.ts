import type { Machine } from "../hardware/machines.js";
import { LATEST_DRIVER } from "../hardware/node.js";
import { Failure, forever, type Process } from "../runtime/process.js";
import { imageTag, type Image } from "../runtime/software.js";

const DRIVER_BRANCHES: Record<string, string> = {
  R535: "535.261.03",
  R550: "550.163.01",
  R570: "570.172.08",
  R580: LATEST_DRIVER,
};
const HOST_NVIDIA = "/home/kubernetes/bin/nvidia";

/** What is installed when no version is named: the oldest branch that knows the GPU. */
export function defaultDriver({ gpu }: Machine): string {
  return (
    Object.values(DRIVER_BRANCHES).find((version) => parseInt(version) >= (gpu?.minDriverBranch ?? 0)) ?? LATEST_DRIVER
  );
}

function hostPaths({ container }: Process): string[] {
  return Object.values(container.spec.hostMounts ?? {}).map((path) => path.replace(/(?<=.)\/$/, ""));
}

/** Reads only which version the pod asks for; the installer's own script is not run. */
function installDriver(process: Process): number {
  const { container, env } = process;
  const { node, spec } = container;
  if (!spec.privileged || !hostPaths(process).includes(HOST_NVIDIA)) {
    throw new Failure(`The installer needs a privileged container with the host's ${HOST_NVIDIA} mounted.`);
  }
  if (node.has("no-driver"))
    throw new Failure("E main.go: failed to download the GPU driver installer: connection reset");
  const command = (spec.argv ?? []).join(" ").replace(/\$\{?(\w+)\}?/g, (_, name: string) => env[name] ?? "");
  const asked = /-version[= ]["']?([\w.]+)/.exec(command)?.[1] ?? "default";
  const version = { default: defaultDriver(node.machine), latest: LATEST_DRIVER, ...DRIVER_BRANCHES }[asked] ?? asked;
  if (!(parseInt(version) >= (node.machine.gpu?.minDriverBranch ?? Infinity))) {
    throw new Failure(`E main.go: driver version ${version} does not support this node's GPU`);
  }
  // A driver that is already loaded stays until the node is recreated.
  node.installed.driver ??= version;
  process.out(`Finished installing the drivers: ${node.installed.driver}\n`);
  return 0;
}

function installGib(process: Process): number {
  const { node, spec } = process.container;
  if (hostPaths(process).includes("/home/kubernetes/bin/gib")) node.installed.gib = imageTag(spec.image);
  process.out(`Installed gIB ${node.gibVersion(imageTag(spec.image))}\n`);
  return 0;
}

/** The init container of NVIDIA's kubelet plugin, which waits for a driver under the root that it was given. */
function awaitDriver(process: Process): number {
  const root = (process.env.NVIDIA_DRIVER_ROOT ?? "/").replace(/(?<=.)\/$/, "");
  if (root === HOST_NVIDIA && process.container.node.driverVersion) return 0;
  throw new Failure(
    `Check failed. Has the NVIDIA GPU driver been set up? It is expected to be installed under NVIDIA_DRIVER_ROOT (currently set to '${root}') in the host filesystem.`,
  );
}

export const GIB_INSTALLER = { main: installGib };

export const NODE_AGENT_IMAGES: Image[] = [
  { name: /^cos-(nvidia|gpu)-installer$/, main: installDriver },
  { name: /^nvidia-partition-gpu$/, main: () => 0 },
  { name: /^(pause|asapd-lite)/, main: forever },
  {
    name: /^(k8s-dra-driver-gpu|dra-driver-nvidia-gpu)$/,
    main: (process) => (process.container.spec.name === "init-container" ? awaitDriver(process) : forever(process)),
  },
];
