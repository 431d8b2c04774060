import { DIRECTIONS, IPERF3_DEFAULTS, iperf3Command } from "../../../benchmarks/iperf3/command.js";
import { floorFor } from "../../../platform/floors.js";
import { imageFor } from "../../../platform/images.js";
import { findMachine } from "../../../platform/machines.js";
import { checkOf } from "../../report/status.js";
import type { Stage } from "../../run/stage.js";
import { gatherPairs, MAX_ROUNDS } from "../pairs/gather.js";
import { judgePairs, loadSecondsOf } from "../pairs/judge.js";
import type { PairEvidence } from "../pairs/types.js";
import { judgeIperf3Pair } from "./judge.js";

const CHECK = "pod-network";
const PAIR_SECONDS = 120;

/** TCP between pods on two nodes, in both directions. Requests and NIXL's side channel travel this way. */
export const iperf3Stage: Stage<PairEvidence> = {
  id: "iperf3",
  mainCheck: CHECK,
  loads: true,
  minNodes: 2,
  floor: "tcpGbps",
  appliesTo: () => true,

  async gather(context) {
    const { pool, settings } = context;
    const probes = await context.startProbes({
      image: imageFor("iperf3", findMachine(pool.machineType), settings.images),
      devices: "none",
      workSeconds: MAX_ROUNDS * PAIR_SECONDS,
    });
    const floor = floorFor(pool.machineType, "tcpGbps", settings.floors);
    const options = { timeoutSeconds: PAIR_SECONDS, repeatable: false };
    return gatherPairs(context, probes, {
      name: "iperf3",
      async run(client, server, round) {
        // A server that an earlier round left waiting still holds its port.
        const port = IPERF3_DEFAULTS.port + round * DIRECTIONS.length;
        const [served, sent] = await Promise.all([
          context.exec(server, iperf3Command({ port, bind: server.ip }), options),
          context.exec(client, iperf3Command({ port, server: server.ip }), options),
        ]);
        return { client: sent, server: served };
      },
      judge: (run) => judgeIperf3Pair(run, floor),
    });
  },

  judge({ runs }, context) {
    const pairs = runs.map((run) => ({ ...run, ...judgeIperf3Pair(run, context.floor("tcpGbps")) }));
    const { findings, culprits, suspects } = judgePairs(pairs, context.nodes);
    return {
      checks: [checkOf(CHECK, "The pod network carries TCP between nodes", findings)],
      culprits,
      suspects,
      loadSeconds: loadSecondsOf(pairs, DIRECTIONS.length * IPERF3_DEFAULTS.seconds),
    };
  },
};
