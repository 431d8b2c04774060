import { isIPv6 } from "node:net";
import type { Ran } from "../../../../benchmarks/exec.js";
import { assignGpus, parseTopologyAnswer } from "../../../../benchmarks/gpu/parse.js";
import * as perftest from "../../../../benchmarks/perftest/command.js";
import { NO_DATA_DIRECT } from "../../../../benchmarks/perftest/errors.js";
import {
  parsePerftestFeatures,
  perftestFeaturesCommand,
  type PerftestFeatures,
} from "../../../../benchmarks/perftest/features.js";
import { floorFor } from "../../../../platform/floors.js";
import type { Pool } from "../../../cluster/pool.js";
import { setBar, passes } from "../../../diagnose/bar.js";
import type { Fleet, Pair } from "../../../diagnose/fleet.js";
import { diagnose } from "../../../diagnose/index.js";
import type { NicTrial } from "../../../diagnose/types.js";
import { isLastRound, nextRound } from "../../../pairing/nics.js";
import { MAX_RETESTS, retestRound } from "../../../pairing/retest-nics.js";
import { STANDARD_ROUNDS } from "../../../pairing/ring.js";
import { orderStarts } from "../../../pairing/start-order.js";
import type { NicEnd } from "../../../report/types.js";
import { probeImage, type GateContext, type Probe, type ProbeSpec } from "../../../targets/probes/context.js";
import { inspectProbes, readRailNics, type Inspection } from "../../../targets/probes/inspect.js";
import { inspect, readDiscovery } from "../../../targets/probes/nic-probes.js";
import { nameJob, parseAhead, readRound, type Batch, type RdmaEvidence, type Round } from "./evidence.js";
import { readSurroundings } from "./surroundings.js";

const TRIES_IN_A_ROUND = 3;
const ROUND_SECONDS = 300;

type Nic = Pick<perftest.PerftestJob, "device" | "gidIndex" | "gpu">;

type Work = { tests: perftest.PerftestTest[]; counters?: boolean };

/** A probe pod, and by rail the verbs device, GID and GPU to use in it. */
interface Host {
  probe: Probe;
  nics: Map<number, Nic>;
}

export function toFleet({ rdmaNics, isolatedRails }: Pool, nodes: string[]): Fleet {
  return { nodes, rails: rdmaNics, isolatedRails };
}

/** Undefined unless every rail was found, along with the GPUs beside them. */
function nicsByRail(look: Inspection, rails: number): Host["nics"] | undefined {
  const nics = readRailNics(look.rdma).filter(({ rail }) => rail < rails);
  const topology = parseTopologyAnswer(look.gpu.stdout);
  if (topology.status !== "read") return undefined;
  const devices = nics.map(({ device }) => device);
  const gpus = assignGpus(topology.value, devices);
  const byRail = new Map(
    nics.map(({ rail, device, gidIndex }) => [rail, { device, gidIndex, gpu: gpus[device]?.gpu }]),
  );
  return byRail.size === rails ? byRail : undefined;
}

/** Runs rounds of perftest between probe pods. */
class Rounds {
  private batches = 0;
  private bestGbps = 0;
  /** Nodes on which a command ran out of time. Waiting on them again would cost a deadline a round. */
  private readonly hung = new Set<string>();

  private dataDirect: boolean;

  constructor(
    private readonly context: GateContext,
    private readonly hosts: Map<string, Host>,
    private readonly features: PerftestFeatures,
  ) {
    this.dataDirect = features.dataDirect && context.pool.isolatedRails;
  }

  async measure(pairs: Pair[], readsCounters: boolean): Promise<{ round: Round; results: NicTrial[] }> {
    const round: Round = { batches: [] };
    let results: NicTrial[] = [];
    const tests = this.features.gpuMemory ? perftest.PAIR_TESTS : perftest.HOST_PAIR_TESTS;
    for (let due = pairs, tries = 0; due.length > 0 && tries < TRIES_IN_A_ROUND; tries++) {
      const batches = await this.runAll(due, { tests, counters: readsCounters });
      round.batches.push(...batches);
      results = readRound(round);
      const said = (test: (ran: Ran) => boolean) =>
        new Set(
          batches.flatMap(({ outputs }) => Object.entries(outputs).flatMap(([node, ran]) => (test(ran) ? node : []))),
        );
      // Only a run shows whether the NICs have it.
      if (this.dataDirect && said(({ stdout }) => NO_DATA_DIRECT.test(stdout)).size > 0) {
        this.dataDirect = false;
        continue;
      }
      // One end cannot start over alone, so both ends of a pair run again.
      const cutOff = said(({ problem }) => problem?.kind === "lost" || problem?.kind === "refused");
      due = results.filter(({ outcome, client, server, missedStart }) => {
        const wasCutOff = outcome === "inconclusive" && (cutOff.has(client.node) || cutOff.has(server.node));
        // A command can be slow to start. A second miss is the pod network's, and each costs a deadline.
        return wasCutOff || (missedStart && tries === 0);
      });
    }
    const { pool, settings } = this.context;
    const bar = setBar(results, floorFor(pool.machineType, "rdmaGbps", settings.floors), this.bestGbps);
    this.bestGbps = bar.bestGbps;
    const failed = results.filter((pair) => pair.outcome !== "inconclusive" && !passes(bar, pair));
    if (failed.length === 0 || !this.features.gpuMemory) return { round, results };
    round.control = await this.runAll(failed, { tests: perftest.HOST_CONTROL });
    return { round, results: readRound(round) };
  }

  /** Without Data Direct a card's two ports share one link to the CPU, which cannot feed both, so they take turns. */
  private async runAll(pairs: Pair[], work: Work): Promise<Batch[]> {
    const direct = this.dataDirect && work.tests.some(({ memory }) => memory === "gpu");
    const turns = this.context.pool.isolatedRails && !direct ? 2 : 1;
    const batches: Batch[] = [];
    for (const together of Map.groupBy(pairs, ({ client }) => client.rail % turns).values())
      batches.push(await this.run(together, work));
    return batches;
  }

  private async run(given: Pair[], work: Work): Promise<Batch> {
    const pairs = given.map(({ client, server }) => ({ client, server }));
    const attempt = this.batches++;
    const runnable = pairs.filter(({ client, server }) => !this.hung.has(client.node) && !this.hung.has(server.node));
    const jobs = runnable.flatMap((pair) => {
      const [server, client] = [this.findNic(pair.server), this.findNic(pair.client)];
      const { ip } = server.probe;
      const shared = { port: perftest.perftestPort(pair.server.rail, attempt), ipv6: isIPv6(ip) };
      return [
        { ...server, ...shared },
        { ...client, ...shared, server: ip },
      ];
    });
    const load = { ...work, dataDirect: this.dataDirect };
    const options = { repeatable: false, timeoutSeconds: perftest.perftestDeadlineSeconds(load) };
    const byNode = Map.groupBy(jobs, ({ probe }) => probe.node);
    const outputs = await Promise.all(
      orderStarts(runnable).map(async (node) => {
        const [{ probe }, own] = [this.findHost(node), byNode.get(node) ?? []];
        const ran = await this.context.exec(probe, perftest.perftestCommand(own, load), options);
        if (ran.problem?.kind === "timeout") this.hung.add(probe.node);
        parseAhead(ran);
        // Parsed now, while the output is at hand.
        if (load.counters) readDiscovery(ran);
        return [probe.node, ran] as const;
      }),
    );
    return { pairs, outputs: Object.fromEntries(outputs) };
  }

  private findHost(node: string): Host {
    const host = this.hosts.get(node);
    if (!host) throw new Error(`${node} has no probe`);
    return host;
  }

  private findNic(end: NicEnd) {
    const { probe, nics } = this.findHost(end.node);
    const nic = nics.get(end.rail);
    if (!nic) throw new Error(`${end.node} has no NIC on rail ${end.rail}`);
    return { probe, id: nameJob(end), ...nic };
  }
}

/** All probes have one image, so one is asked. With no answer the rounds try GPU memory, and show what is wrong. */
async function askPerftest(context: GateContext, hosts: Map<string, Host>) {
  const [host] = hosts.values();
  const ran = host && (await context.exec(host.probe, perftestFeaturesCommand(), { timeoutSeconds: 60 }));
  const features = parsePerftestFeatures(ran?.stdout ?? "") ?? { gpuMemory: true, dataDirect: false };
  return { features, asked: ran?.id };
}

/** The topology gate uses it too, so that one pod serves both. */
export function perftestProbe(context: GateContext): ProbeSpec {
  const { settings, nodes } = context;
  const mostRounds = STANDARD_ROUNDS + MAX_RETESTS + (settings.level === "full" ? nodes.length : 0);
  const workSeconds = mostRounds * Math.min(ROUND_SECONDS, settings.timeoutSeconds);
  return { image: probeImage(context, "perftest"), devices: "all", hostSys: true, kernelLog: true, workSeconds };
}

export async function gatherRdma(context: GateContext): Promise<RdmaEvidence> {
  const { pool, settings } = context;
  const { placements, rest } = await readSurroundings(context);
  const looked = await inspectProbes(context, perftestProbe(context), { counters: true, gpu: ["topology"] });
  const hosts = new Map<string, Host>();
  for (const { probe, look } of looked) {
    const nics = nicsByRail(look, pool.rdmaNics);
    if (nics) hosts.set(probe.node, { probe, nics });
  }

  const fleet = { ...toFleet(pool, [...hosts.keys()]), placements: new Map(placements), retested: true };
  const { features, asked } = await askPerftest(context, hosts);
  const runner = new Rounds(context, hosts, features);
  const rounds: Round[] = [];
  const earlier: NicTrial[][] = [];
  async function run(pairs: Pair[]): Promise<void> {
    context.progress(`round ${rounds.length + 1}, ${pairs.length} pairs`);
    const { round, results } = await runner.measure(pairs, isLastRound(fleet, rounds.length, settings.level));
    rounds.push(round);
    earlier.push(results);
  }
  for (let pairs; (pairs = nextRound(fleet, earlier, settings.level));) await run(pairs);
  const scheduled = rounds.length;
  const floor = floorFor(pool.machineType, "rdmaGbps", settings.floors);
  const judge = () => diagnose(fleet, earlier, floor, rest);
  // Only a failure is retested, and a diagnosis of a large fleet takes a while.
  const bar = setBar(earlier.flat(), floor, rest.bestGbps);
  const allPassed = earlier.every((round) => round.every((pair) => passes(bar, pair)));
  for (let pairs; !allPassed && (pairs = retestRound(fleet, earlier, scheduled, judge));) await run(pairs);
  const latest = new Map(rounds.at(-1)?.batches.flatMap(({ outputs }) => Object.entries(outputs)));
  const after = [...hosts].map(async ([node, { probe }]) => {
    // An end that failed can be over while its partner still sends, so its counters may have been read too soon.
    const known = allPassed && readDiscovery(latest.get(node)) ? latest.get(node) : undefined;
    return [node, known ?? (await inspect(context, probe, { counters: true }))] as const;
  });
  return {
    before: looked.map(({ look }) => look),
    nodes: fleet.nodes,
    rounds,
    retests: rounds.length - scheduled,
    placements,
    badUplinks: rest.badUplinks,
    ...(!features.gpuMemory && { withoutCuda: asked }),
    after: Object.fromEntries(await Promise.all(after)),
  };
}
