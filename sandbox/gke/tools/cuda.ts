import type { Gpu } from "../hardware/node.js";
import { absolute } from "../runtime/files.js";
import type { Parent } from "../runtime/process.js";

/** Whether the dynamic loader finds the driver's libraries. */
export function findsDriverLibraries({ container, env, cwd }: Parent): boolean {
  const folders = [...(env.LD_LIBRARY_PATH ?? "").split(":").filter(Boolean), "/usr/lib64"];
  return folders.some((folder) => container.files.find(absolute(cwd, `${folder}/libcuda.so.1`)) !== undefined);
}

/** The GPUs that CUDA shows a process, by device number. */
export function cudaDevices(process: Parent): Gpu[] {
  const { container, env } = process;
  if (!container.node.driverVersion || !findsDriverLibraries(process)) return [];
  const { gpus } = container;
  const chosen = env.CUDA_VISIBLE_DEVICES?.split(",");
  return chosen?.flatMap((id) => gpus.filter((gpu, index) => id === String(index) || id === gpu.uuid)) ?? gpus;
}
