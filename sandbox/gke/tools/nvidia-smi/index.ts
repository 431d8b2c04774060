import { Failure, lines, type Process } from "../../runtime/process.js";
import { findsDriverLibraries } from "../cuda.js";
import { queryLog, queryTable, type Numbered } from "./query.js";
import { topologyMatrix } from "./topology.js";

const NO_DRIVER =
  "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver. " +
  "Make sure that the latest NVIDIA driver is installed and running.\n";
const NO_LIBRARY =
  "NVIDIA-SMI couldn't find libnvidia-ml.so library in your system. " +
  "Please make sure that the NVIDIA Display Driver is properly installed and present in your system.";

/** nvidia-smi prints its failures on standard output. */
export function nvidiaSmi(process: Process): number {
  try {
    process.out(lines(answer(process)));
    return 0;
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    process.out(`${error.message}\n`);
    return error.code;
  }
}

function answer(process: Process): string[] {
  const { container } = process;
  if (!container.node.driverVersion) throw new Failure(NO_DRIVER, 9);
  if (!findsDriverLibraries(process)) throw new Failure(NO_LIBRARY, 12);
  const args = process.args.flatMap((arg) => arg.split(/(?<=^--[\w-]+)=/));
  const take = (...flags: string[]) => {
    const at = args.findIndex((arg) => flags.includes(arg));
    return at < 0 ? undefined : args.splice(at, 2)[1];
  };
  const [ids, fields, format] = [take("-i", "--id")?.split(","), take("--query-gpu"), take("--format")];
  const devices = container.gpus
    .map((gpu, index) => ({ gpu, index }))
    .filter(({ gpu, index }) => !ids || ids.includes(String(index)) || ids.includes(gpu.uuid));
  if (devices.length === 0) throw new Failure("No devices were found", 6);
  const question = args.join(" ");
  if (fields !== undefined && question === "" && format?.startsWith("csv")) return queryTable(devices, fields, format);
  if (fields === undefined && question === "") return summary(devices);
  if (/^(-L|--list-gpus)$/.test(question)) return devices.map(title);
  if (/^(-q|--query)$/.test(question)) return queryLog(devices);
  if (/^topo (-m|--matrix)$/.test(question)) return topologyMatrix(container);
  if (/^nvlink (-s|--status)$/.test(question)) return devices.flatMap(nvlinkStatus);
  throw new Failure("Invalid combination of input arguments. Please run 'nvidia-smi -h' for help.\n", 2);
}

function title({ gpu, index }: Numbered): string {
  return `GPU ${index}: ${gpu.node.machine.gpu?.productName} (UUID: ${gpu.uuid})`;
}

function nvlinkStatus(device: Numbered): string[] {
  const { node } = device.gpu;
  const { nvlinks = 0, nvlinkGBps } = node.machine.gpu ?? {};
  if (nvlinks === 0) return [];
  const inactive = "NVML: Unable to retrieve NVLink information as all links are inactive";
  if (node.machine.gpuCount === 1) return [title(device), inactive];
  const speed = (link: number) => (link < node.activeNvlinks(device.gpu) ? `${nvlinkGBps} GB/s` : "<inactive>");
  return [title(device), ...Array.from({ length: nvlinks }, (_, link) => `\t Link ${link}: ${speed(link)}`)];
}

function summary(devices: Numbered[]): string[] {
  const node = devices[0]?.gpu.node;
  const rule = `+${"-".repeat(89)}+`;
  const versions = `NVIDIA-SMI ${node?.driverVersion}    Driver Version: ${node?.driverVersion}    CUDA Version: ${node?.cudaVersion}`;
  const gpus = queryTable(devices, "index,name,pci.bus_id,memory.total", "noheader").map((row) =>
    row.replaceAll(", ", "   "),
  );
  const boxed = (row: string) => `| ${row.padEnd(87)} |`;
  return [rule, boxed(versions), rule, ...gpus.map(boxed), rule];
}
