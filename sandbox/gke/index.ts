import { Gke, type GkeOptions } from "./gke.js";

export { apiServerFlags } from "./api-server-flags.js";
export { startChartMirror } from "./chart/mirror.js";
export { createFleet, startPod } from "./in-memory.js";
export type { Gke };

export function startGke(options: GkeOptions): Promise<Gke> {
  return Gke.start(options);
}
