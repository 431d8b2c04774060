import type { Gpu } from "../../hardware/node.js";
import { Failure } from "../../runtime/process.js";

/** A GPU under the number that the container knows it by. */
export interface Numbered {
  gpu: Gpu;
  index: number;
}

interface Field {
  value: (device: Numbered) => string | number | undefined;
  unit?: string;
}

/** Only GPUs behind NVSwitches, from Hopper on, register with a fabric. */
function onFabric({ gpu }: Numbered, value: string): string | undefined {
  return gpu.node.machine.gpu?.nvlinks === 18 && gpu.node.machine.gpuCount >= 4 ? value : undefined;
}

const busId = ({ gpu }: Numbered) => `0000${gpu.slot.address.toUpperCase()}`;
const memory = ({ gpu }: Numbered) => gpu.node.machine.gpu?.memoryMiB;

const FIELDS: Record<string, Field> = {
  index: { value: ({ index }) => index },
  uuid: { value: ({ gpu }) => gpu.uuid },
  name: { value: ({ gpu }) => gpu.node.machine.gpu?.productName },
  "pci.bus_id": { value: busId },
  driver_version: { value: ({ gpu }) => gpu.node.driverVersion },
  compute_cap: { value: ({ gpu }) => gpu.node.machine.gpu?.computeCapability },
  "memory.total": { value: memory, unit: "MiB" },
  "memory.free": { value: memory, unit: "MiB" },
  "memory.used": { value: () => 0, unit: "MiB" },
  "utilization.gpu": { value: () => 0, unit: "%" },
  "temperature.gpu": { value: ({ gpu }) => 31 + gpu.index },
  "ecc.errors.uncorrected.volatile.total": { value: () => 0 },
  "fabric.state": { value: (device) => onFabric(device, "Completed") },
  "fabric.status": { value: (device) => onFabric(device, "Success") },
};

const ALIASES: Record<string, string> = { gpu_uuid: "uuid", gpu_name: "name", gpu_bus_id: "pci.bus_id" };

/** `--query-gpu`. */
export function queryTable(devices: Numbered[], names: string, format: string): string[] {
  const columns = names.split(",").map((asked) => {
    const name = ALIASES[asked] ?? asked;
    const field = FIELDS[name];
    if (!field?.value) throw new Failure(`Field "${asked}" is not a valid field to query.\n`, 2);
    return { name, ...field };
  });
  const header = columns.map(({ name, unit }) => (unit ? `${name} [${unit}]` : name));
  const rows = devices.map((device) =>
    columns.map(
      ({ value, unit }) => `${value(device) ?? "[N/A]"}${unit && !format.includes("nounits") ? ` ${unit}` : ""}`,
    ),
  );
  return (format.includes("noheader") ? rows : [header, ...rows]).map((row) => row.join(", "));
}

/** `-q`, cut down to identity, fabric and memory. */
export function queryLog(devices: Numbered[]): string[] {
  const row = (depth: number, label: string, value?: string | number) =>
    `${`${"    ".repeat(depth)}${label}`.padEnd(42)}: ${value ?? "N/A"}`;
  const node = devices[0]?.gpu.node;
  const sections = devices.flatMap((device) => [
    `GPU ${busId(device)}`,
    row(1, "Product Name", node?.machine.gpu?.productName),
    row(1, "Product Architecture", node?.machine.gpu?.architecture),
    row(1, "GPU UUID", device.gpu.uuid),
    row(1, "Minor Number", device.gpu.index),
    "    FB Memory Usage",
    row(2, "Total", `${memory(device)} MiB`),
    "    Fabric",
    row(2, "State", onFabric(device, "Completed")),
    row(2, "Status", onFabric(device, "Success")),
    "",
  ]);
  const versions = [row(0, "Driver Version", node?.driverVersion), row(0, "CUDA Version", node?.cudaVersion)];
  return [
    "",
    "==============NVSMI LOG==============",
    "",
    ...versions,
    "",
    row(0, "Attached GPUs", devices.length),
    ...sections,
  ];
}
