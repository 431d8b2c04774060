import { randomBytes } from "node:crypto";
import type { V1Pod } from "@kubernetes/client-node";
import { addUp } from "../../../benchmarks/text.js";
import { errorText } from "../../../platform/input-error.js";
import { readBusyNodes } from "../../cluster/busy.js";
import { NO_DEVICES, routeOn, type DeviceRoute } from "../../cluster/device-route.js";
import { listPoolNodes, getName } from "../../cluster/nodes.js";
import { findTrouble, type ProbeTrouble } from "../../cluster/pod-state.js";
import type { Pool } from "../../cluster/pool.js";
import { MANAGED_BY, PROBE_LABELS, PROBE_NAMESPACE } from "../../cluster/probe-names.js";
import { prepareForProbes } from "../../cluster/probe-setup.js";
import { waitFor } from "../../cluster/wait.js";
import type { LaterProbe, Probe, ProbeSpec } from "./context.js";
import { containerKey, nameContainer, probeJob } from "./job.js";
import type { KeptProbes } from "./kept.js";
import { awaitExit, deletePods, listProbePods, moveDeadline, type PodOwner, type ProbePod } from "./pods.js";

const LONGEST_WORK_SECONDS = 600;
const LONGEST_PULL_FAILURE_SECONDS = 120;
const BUSY_LOOK_MS = 5000;

interface ProbeOwner extends PodOwner {
  /** Probes that take no device need only a name to be labelled with. */
  pool: Pool | { name: string };
  gate: string;
  kept?: KeptProbes | undefined;
  /** The later gates' probes that may join a pod which is started for this one. */
  findLater?(own: ProbeSpec): Promise<LaterProbe[]>;
}

export type StartFailure = ProbeTrouble | { kind: "busy"; message: string };

interface Started extends ProbePod {
  /** The one that this gate uses. */
  container: string;
  pullFailingSince?: number;
}

/** The probe pods of one attempt at one gate, in one pool. */
export class Probes {
  /** By node, why its probe did not start. */
  readonly failures = new Map<string, StartFailure>();
  private readonly id = randomBytes(3).toString("hex");
  private held: Started[] = [];
  private readonly running = new Set<Started>();
  private jobs = 0;

  constructor(private readonly owner: ProbeOwner) {}

  async start(spec: ProbeSpec, nodes: string[]): Promise<Probe[]> {
    try {
      const reused = await this.reuse(spec, nodes);
      const made = await this.createJobs(
        spec,
        nodes.filter((node) => !reused.has(node)),
      );
      const started = nodes.flatMap((node) => reused.get(node) ?? made.get(node) ?? []);
      const pods = await this.awaitPods(started);
      await this.explainFailures(started, pods);
      const up = started.filter(({ job, container }) => findTrouble(pods.get(job), container) === undefined);
      for (const probe of up) this.running.add(probe);
      return up.map(({ job, node, container }) => {
        const pod = pods.get(job) ?? {};
        return { node, pod: getName(pod), container, namespace: PROBE_NAMESPACE, ip: pod.status?.podIP ?? "" };
      });
    } catch (error) {
      for (const node of nodes) this.failures.set(node, { kind: "starting", message: errorText(error) });
      return [];
    }
  }

  /** The nodes whose probe was running and no longer is. */
  async interrupted(): Promise<string[]> {
    if (this.running.size === 0) return [];
    const pods = await this.pods();
    const gone = [...this.running].filter(({ job, container }) => findTrouble(pods.get(job), container) !== undefined);
    return gone.map(({ node }) => node);
  }

  /** Hands the pods that later gates can use to the run, and so spares them from `remove`. */
  keep(isSound: (node: string) => boolean): void {
    const { kept } = this.owner;
    const staying = new Set([...this.running].filter(({ node, gates }) => kept && gates.size > 0 && isSound(node)));
    for (const pod of staying) kept?.add(pod);
    this.held = this.held.filter((pod) => !staying.has(pod));
  }

  /** Returns once the devices are free again. A pod on a node that was lost may never go, so it is not awaited. */
  remove(lostNodes: ReadonlySet<string>): Promise<void> {
    return this.drop(this.held, lostNodes);
  }

  /** Removes the probes of these nodes, which then do not count as interrupted. */
  stop(nodes: string[]): Promise<void> {
    const chosen = new Set(nodes);
    return this.drop(this.held.filter(({ node }) => chosen.has(node)));
  }

  private async drop(going: Started[], lostNodes: ReadonlySet<string> = new Set()): Promise<void> {
    const { cluster, kept, pool } = this.owner;
    const gone = new Set(going);
    this.held = this.held.filter((pod) => !gone.has(pod));
    for (const pod of going) this.running.delete(pod);
    await deletePods(cluster, going, [...this.held, ...(kept?.list([pool.name]) ?? [])]);
    await awaitExit(
      this.owner,
      going.filter(({ node }) => !lostNodes.has(node)),
    );
  }

  /** The first pod up must outlast the wait for the last. */
  private countSeconds({ workSeconds }: ProbeSpec): number {
    const { timeoutSeconds } = this.owner;
    return Math.ceil(timeoutSeconds + (workSeconds ?? Math.min(LONGEST_WORK_SECONDS, 3 * timeoutSeconds)));
  }

  /** Takes over the kept pods in which this probe is running, and removes the others, which hold the devices. */
  private async reuse(spec: ProbeSpec, nodes: string[]): Promise<Map<string, Started>> {
    const { cluster, kept, pool } = this.owner;
    const wanted = new Set(spec.devices === "all" ? nodes : []);
    const found = kept?.list([pool.name]).filter(({ node }) => wanted.has(node)) ?? [];
    if (found.length === 0) return new Map();
    const [pods, key] = [await this.pods(), containerKey(spec)];
    const taken = found.map((pod) => {
      const position = pod.containers.indexOf(key);
      const probe = { ...pod, container: nameContainer(position) };
      this.held.push(probe);
      const fits = kept?.take(pod) && position >= 0 && !findTrouble(pods.get(pod.job), probe.container);
      return { probe, fits: fits === true };
    });
    const seconds = this.countSeconds(spec);
    // With no pod to start, there is none to wait for.
    const allUp = taken.filter(({ fits }) => fits).length === wanted.size;
    const neededUntil = Date.now() + (allUp ? seconds - this.owner.timeoutSeconds : seconds) * 1000;
    const tried = await Promise.all(
      taken.map(async ({ probe, fits }) => ({
        probe,
        usable: fits && (probe.endsAt >= neededUntil || (await moveDeadline(cluster, probe, seconds))),
      })),
    );
    await this.drop(tried.flatMap(({ probe, usable }) => (usable ? [] : probe)));
    return new Map(tried.flatMap(({ probe, usable }) => (usable ? [[probe.node, probe]] : [])));
  }

  private async createJobs(spec: ProbeSpec, nodes: string[]): Promise<Map<string, Started>> {
    if (nodes.length === 0) return new Map();
    const { cluster, pool, gate, progress } = this.owner;
    const routeTo = await this.routes(spec);
    const later = (spec.devices === "all" && (await this.owner.findLater?.(spec))) || [];
    const uses = [spec, ...later.map((each) => each.spec)];
    const containers = new Map(uses.map((each) => [containerKey(each), each]));
    const labels = { [PROBE_LABELS.pool]: pool.name, [PROBE_LABELS.run]: this.id };
    const hasDomain = uses.some(({ computeDomain }) => computeDomain);
    const shared = {
      ...{ labels, specs: [...containers.values()], channel: hasDomain ? `probes-${this.id}` : undefined },
      deadlineSeconds: this.countSeconds(spec),
      lifeSeconds: addUp(uses.map((each) => this.countSeconds(each))),
    };
    await prepareForProbes(cluster, routeTo(""), progress);
    const started = nodes.map((node): Started => ({
      ...{ job: `${gate}-${this.id}-${this.jobs++}`, node, pool: pool.name, run: this.id, createdAt: Date.now() },
      ...{ containers: [...containers.keys()], container: nameContainer(0), hasDomain },
      endsAt: Date.now() + shared.deadlineSeconds * 1000,
      gates: new Set(later.map((each) => each.gate)),
    }));
    this.held.push(...started);
    if (shared.channel) {
      await cluster.create("ComputeDomain", {
        metadata: { name: shared.channel, namespace: PROBE_NAMESPACE, labels: { ...MANAGED_BY, ...labels } },
        spec: { numNodes: nodes.length, channel: { resourceClaimTemplate: { name: shared.channel } } },
      });
    }
    // All must settle, or a Job could be created after the clean-up.
    const created = await Promise.allSettled(
      started.map(({ job: name, node }) =>
        cluster.create("Job", probeJob({ ...shared, name, node, route: routeTo(node) })),
      ),
    );
    const refused = created.find((outcome) => outcome.status === "rejected");
    if (refused) throw refused.reason;
    return new Map(started.map((probe) => [probe.node, probe]));
  }

  private async routes({ devices }: ProbeSpec): Promise<(node: string) => DeviceRoute> {
    const { cluster, pool } = this.owner;
    if (devices === "none" || !("nicAttachment" in pool)) return () => NO_DEVICES;
    const nodes = pool.nicAttachment === "multinet" ? await listPoolNodes(cluster, pool.name) : [];
    const named = new Map(nodes.map((node) => [getName(node), node]));
    return (node) => routeOn(named.get(node), pool);
  }

  private pods(): Promise<Map<string, V1Pod>> {
    return listProbePods(this.owner.cluster, this.owner.pool.name);
  }

  private awaitPods(started: Started[]): Promise<Map<string, V1Pod>> {
    let nextBusyLook = Date.now() + BUSY_LOOK_MS;
    return waitFor({
      seconds: this.owner.timeoutSeconds,
      signal: this.owner.signal,
      progress: this.owner.progress,
      look: async () => {
        const pods = await this.pods();
        const refused = started.filter(
          ({ job, container }) => findTrouble(pods.get(job), container)?.kind === "unscheduled",
        );
        if (refused.length > 0 && Date.now() >= nextBusyLook) {
          await this.noteBusy(refused);
          nextBusyLook = Date.now() + 6 * BUSY_LOOK_MS;
        }
        return pods;
      },
      pending: (pods) => {
        const [first, ...rest] = started.filter((probe) =>
          this.mayYetStart(probe, findTrouble(pods.get(probe.job), probe.container)),
        );
        return (
          first &&
          `${rest.length + 1} probe pods; on ${first.node}, ${findTrouble(pods.get(first.job), first.container)?.message}`
        );
      },
    });
  }

  /** A workload may take a node between the look for free nodes and the probe's turn with the scheduler. */
  private async noteBusy(refused: Started[]): Promise<void> {
    const busy = await readBusyNodes(this.owner.cluster);
    for (const { node } of refused) {
      const holder = busy.get(node);
      if (holder !== undefined) this.failures.set(node, { kind: "busy", message: holder });
    }
  }

  private mayYetStart(probe: Started, trouble: ProbeTrouble | undefined): boolean {
    if (trouble === undefined || trouble.kind === "ended" || this.failures.has(probe.node)) return false;
    if (trouble.kind !== "pull") return true;
    probe.pullFailingSince ??= Date.now();
    const patienceSeconds = Math.min(this.owner.timeoutSeconds / 10, LONGEST_PULL_FAILURE_SECONDS);
    return Date.now() - probe.pullFailingSince < patienceSeconds * 1000;
  }

  /** A quota, an admission policy or a device that will not prepare shows only in events. */
  private async explainFailures(started: Started[], pods: Map<string, V1Pod>): Promise<void> {
    const troubles = started.flatMap((probe) => {
      const trouble = findTrouble(pods.get(probe.job), probe.container);
      return trouble && !this.failures.has(probe.node) ? [{ ...probe, trouble }] : [];
    });
    if (troubles.length === 0) return;
    const query = { namespace: PROBE_NAMESPACE, fieldSelector: "type=Warning" };
    const events = await this.owner.cluster.list("Event", query).catch(() => []);
    const warnings = new Map(events.map(({ involvedObject, message }) => [involvedObject.name, message]));
    for (const { job, node, trouble } of troubles) {
      const warning = trouble.kind === "starting" && (warnings.get(getName(pods.get(job) ?? {})) ?? warnings.get(job));
      this.failures.set(node, warning ? { ...trouble, message: `${trouble.message}: ${warning}` } : trouble);
    }
  }
}
