import {
  findWorst,
  judgeParts,
  judgeRun,
  type Limit,
  type PartVerdict,
  type ToolRun,
} from "../../../benchmarks/judge.js";
import type { Outputs, Tool } from "../../../benchmarks/tool.js";
import { floorFor } from "../../../platform/floors.js";
import { measuresDeepEp } from "../../checks/load/gpu-initiated-rdma.js";
import type { Groups, LoadCheck, NodeRun, RunEnd } from "../../checks/load/load-check.js";
import type { Pool } from "../../cluster/pool.js";
import { diagnoseGpus } from "../../diagnose/gpus.js";
import { diagnoseNodes } from "../../diagnose/nodes.js";
import { MAX_ROUNDS, retest } from "../../pairing/retest.js";
import { countRounds, runRounds } from "../../pairing/rounds.js";
import { toMetrics } from "../../report/metrics.js";
import { makeCheck } from "../../report/status.js";
import type { Finding } from "../../report/types.js";
import { toEndpoint, type GateContext, type ProbeSpec } from "../../targets/probes/context.js";
import { startNicProbes } from "../../targets/probes/nic-probes.js";
import type { Gate } from "./gate.js";

/** An endpoint carries output and settings, which would be saved again with each of its runs. */
const address = ({ node, pod, namespace, ip, gpuDevices }: RunEnd): RunEnd => ({
  node,
  pod,
  namespace,
  ip,
  gpuDevices,
});

interface LoadEvidence {
  runs: NodeRun[];
  /** How many GPUs of each node were to be measured one by one. Absent where a run has one verdict. */
  gpus?: number | undefined;
  unpaired?: Groups["unpaired"] | undefined;
}

function pickTool(check: LoadCheck, pool: Pool, setup: Pick<LoadEvidence, "gpus">) {
  const { everyGpu } = check;
  return everyGpu && setup.gpus !== undefined
    ? { tool: everyGpu.tool(setup.gpus, setup), slowFix: everyGpu.slowFix }
    : { tool: check.tool(pool, setup), slowFix: check.slowFix };
}

/** The NIXL probe in the serving image is privileged where DeepEP's is, so that the two can be one container. */
async function prepare(check: LoadCheck, context: GateContext) {
  const { pool, settings } = context;
  const { probe, setup } = await check.prepare(context);
  const shares =
    measuresDeepEp(pool, settings) && check.images.includes("serving") && probe.image !== settings.images.nixlbench;
  return { setup, probe: shares ? { ...probe, privileged: true } : probe };
}

function startProbes(check: LoadCheck, context: GateContext, spec: Omit<ProbeSpec, "devices">) {
  if (!check.onRdma) return context.startProbes({ ...spec, devices: "none" });
  // Also where only the next gate in the pod needs the topology, since that one then need not ask.
  return startNicProbes(context, spec, { gpu: ["topology"] });
}

/** A run is judged to plan the retests and again for the report, under one limit, and it holds 16 transfers. */
const judgedParts = new WeakMap<Outputs, PartVerdict[]>();

function judgePartsOnce(tool: Tool<Outputs>, run: ToolRun, limit: Limit): PartVerdict[] {
  const parts = judgedParts.get(run.commands) ?? judgeParts(tool, run, limit);
  judgedParts.set(run.commands, parts);
  return parts;
}

/** The limit that decides whether a run passes. */
const toPass = ({ slowOnlyWarns }: LoadCheck, limit: Limit) => (slowOnlyWarns ? undefined : limit);

/** Both ends of a run that passed under the floor. */
function warnIfSlow(tool: Tool<Outputs>, limit: Limit, run: NodeRun): Finding[] {
  const { slow, message, fix } = judgeRun(tool, run, limit);
  if (!slow) return [];
  const [client, server] = [run.client.node, run.server.node];
  const commands = Object.values(run.commands).map(({ id }) => id);
  return [client, server].map((node) => ({
    ...{ node, status: "warn", fix, commands },
    message: `${message} (with ${node === client ? server : client})`,
  }));
}

function judgeNodes(check: LoadCheck, tool: Tool<Outputs>, limit: Limit, given: NodeRun[], nodes: string[]) {
  const { id, onRdma, avoidsNics, slowOnlyWarns } = check;
  const runs = given.map((run) => {
    const verdict = judgeRun(tool, run, toPass(check, limit));
    // Only a run on the NICs is excused by a waiver of a slow one.
    return { ...run, ...verdict, slow: onRdma && !avoidsNics && verdict.slow };
  });
  const metrics = runs.flatMap(({ figures, client, server }) =>
    toMetrics(figures, { check: id, node: client.node, peer: server.node }, limit.floor),
  );
  const { findings, ...named } = diagnoseNodes(nodes, runs);
  const slow = slowOnlyWarns ? given.flatMap((run) => warnIfSlow(tool, limit, run)) : [];
  return { ...named, findings: [...findings, ...slow], runs, metrics };
}

/** A pool's results must fit a ConfigMap, so a GPU keeps only its judged figure, and a pair only its worst curve. */
function judgeGpus(
  { id }: LoadCheck,
  tool: Tool<Outputs>,
  limit: Limit,
  given: NodeRun[],
  nodes: string[],
  gpus: number,
) {
  const runs = given.map((run) => {
    const parts = judgePartsOnce(tool, run, limit);
    return { ...run, parts, points: findWorst(parts.filter(({ points }) => points?.length)).points };
  });
  const metrics = runs.flatMap(({ parts, client, server }) =>
    parts.flatMap(({ figures, gpu, reader }) => {
      const [node, peer] = reader === "client" ? [client.node, server.node] : [server.node, client.node];
      const judged = figures.filter((figure) => figure.judged);
      return toMetrics(judged, { check: id, node, gpu: String(gpu), peer }, limit.floor);
    }),
  );
  return { ...diagnoseGpus(nodes, runs, gpus), runs, metrics };
}

/** Runs a check's tool on all nodes, in pairs and all pairs at once, so that its time does not grow with the fleet. */
export function loadGate(check: LoadCheck): Gate<LoadEvidence> {
  const { id, summary, onRdma, curves, everyGpu } = check;
  return {
    ...{ id: check.gate, mainCheck: check, images: check.images, floor: check.floor, loads: true, minNodes: 2 },
    addedAfter: check.addedAfter,
    appliesTo: (pool, settings) => (!onRdma || pool.rdmaNics > 0) && (check.appliesTo?.(pool, settings) ?? true),

    async probe(context) {
      const { probe, setup } = await prepare(check, context);
      const { tool } = pickTool(check, context.pool, { ...setup, gpus: everyGpu && context.pool.gpus });
      return { ...probe, workSeconds: MAX_ROUNDS * tool.timeoutSeconds, devices: onRdma ? "all" : "none" };
    },

    async gather(context) {
      const { pool, settings, progress } = context;
      const { probe, setup: found } = await prepare(check, context);
      const setup = { ...found, gpus: everyGpu && pool.gpus };
      const { tool, slowFix } = pickTool(check, pool, setup);
      const spec = { ...probe, workSeconds: MAX_ROUNDS * tool.timeoutSeconds };
      const probes = await startProbes(check, context, spec);
      const ends = probes.map((each) => ({
        ...toEndpoint(context, each, { env: check.environment?.(pool, each) }),
        gpuDevices: (everyGpu ?? check).findDevices?.(pool, each),
      }));
      const limit = { floor: floorFor(pool.machineType, check.floor, settings.floors), slowFix };
      const { groups = [context.nodes], unpaired } = (await check.group?.(context, probes)) ?? {};
      const judge = (run: ToolRun) =>
        everyGpu ? findWorst(judgePartsOnce(tool, run, limit)) : judgeRun(tool, run, toPass(check, limit));
      const rounds = groups.map((group) => {
        const members = new Set(group);
        const own = ends.filter(({ node }) => members.has(node));
        return runRounds(tool, retest(own, judge), progress);
      });
      const runs = (await Promise.all(rounds)).flat();
      return {
        ...setup,
        unpaired,
        runs: runs.map((run) => ({ ...run, client: address(run.client), server: address(run.server) })),
      };
    },

    judge(evidence, context) {
      const { tool, slowFix } = pickTool(check, context.pool, evidence);
      const floor = context.floor(check.floor);
      const given = [check, tool, { floor, slowFix }, evidence.runs, context.nodes] as const;
      const { findings, runs, ...named } =
        evidence.gpus === undefined ? judgeNodes(...given) : judgeGpus(...given, evidence.gpus);
      const drawn = runs.flatMap(({ client, server, points }) =>
        points?.length ? { label: curves?.label ?? tool.label, nodes: [client.node, server.node], points, floor } : [],
      );
      return {
        ...named,
        checks: [
          makeCheck(id, summary, [...findings, ...(evidence.unpaired ?? []), ...(check.warnings?.(evidence) ?? [])]),
        ],
        loadSeconds: countRounds(runs) * tool.loadSeconds,
        measurements: curves && { [curves.chart]: drawn },
      };
    },
  };
}
