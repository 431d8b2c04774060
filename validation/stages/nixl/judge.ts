import { isTooLarge } from "../../../benchmarks/text.js";
import { dataPathOf, type DataPath } from "../../../benchmarks/ucx/data-path.js";
import { parseUcxLog } from "../../../benchmarks/ucx/parse.js";
import { describeFloor, type Floor } from "../../../platform/floors.js";
import type { Ran } from "../../run/stage.js";
import type { PairRun, PairVerdict } from "../pairs/types.js";
import { execProblem, failure, inconclusive } from "../pairs/verdicts.js";
import { outputOf, type NixlTool } from "./tools.js";

const SLOW_FIX =
  "The NICs passed perftest, so look at UCX: use a newer one, and check that it picks the NIC next to the GPU.";
const PATH_FIX = "Check that `ucx_info -d` lists rc_mlx5 in the image, and that the driver supports dma-buf.";

const WRONG_PATH: Partial<Record<DataPath["kind"], string>> = {
  tcp: "NIXL moved GPU memory over TCP, not RDMA",
  staged: "NIXL copied GPU memory through the host, not straight to the NIC",
};

/** Both ends' tables show a fallback, but only the faulty end warns that a device it was given is missing. */
function lacksDevices(ran: Ran): boolean {
  return /network devices? .{1,2000} not available/.test(outputOf(ran));
}

export function judgeNixlPair(run: PairRun, tool: NixlTool, floor: Floor): PairVerdict {
  const { client, server } = run.commands;
  if (!client || !server || isTooLarge(outputOf(client, server)))
    return inconclusive(`The output of ${tool.label} is missing or too large`);

  const path = dataPathOf(parseUcxLog(outputOf(client)));
  const result = tool.read(client, server);
  const points = Array.isArray(result) ? result : [];
  const atFault = [
    ...(lacksDevices(client) ? [run.client.node] : []),
    ...(lacksDevices(server) ? [run.server.node] : []),
  ];
  const wrongPath = WRONG_PATH[path.kind];
  // TCP can be too slow to finish in time, so the table counts even then.
  if (wrongPath)
    return {
      ...failure(`${wrongPath} (UCX: ${path.description})`, outputOf(client, server), PATH_FIX),
      atFault,
      points,
    };

  const problem = execProblem(client, server);
  if (problem !== undefined) return inconclusive(problem);
  if (!Array.isArray(result)) return { ...result, atFault };
  if (path.kind !== "rdma") return inconclusive(`${tool.label} does not show that it used RDMA: ${path.description}`);

  const speed = points.at(-1)?.gigabytesPerSecond ?? 0;
  const message = `${tool.label} of GPU memory reached ${speed.toFixed(1)} GB/s, ${path.description}`;
  if (speed >= floor.value) return { status: "pass", message, points };
  return { status: "fail", message: `${message}, below ${describeFloor("nixlGBps", floor)}`, fix: SLOW_FIX, points };
}
