import type { ExecOptions, ExecResult, Ran } from "../../../benchmarks/exec.js";
import { errorText } from "../../../platform/input-error.js";
import { isReady, readNodes, type NodeState } from "../../cluster/nodes.js";
import { findTrouble } from "../../cluster/pod-state.js";
import { listMembers, type Pool } from "../../cluster/pool.js";
import { recordCommand, type Recorder } from "../../store/commands.js";
import { redact } from "../../store/redact.js";
import type { Skip } from "../../store/skips.js";
import type { GateContext, LaterProbe, PoolWork, Probe, ProbeSpec, SpecFor } from "./context.js";
import type { KeptProbes } from "./kept.js";
import { Probes, type StartFailure } from "./probes.js";

export interface AttemptInput extends PoolWork {
  gate: { id: string; loads?: boolean; minNodes: number; gather(context: GateContext): Promise<unknown> };
  record: Recorder;
  kept?: KeptProbes | undefined;
  /** The later gates' probes that may join `own` in a pod. The context is that of the pod's own pool. */
  findLater?: ((own: ProbeSpec, context: GateContext) => Promise<LaterProbe[]>) | undefined;
  /** Adds up the time in which probes were starting or ending. */
  spent?: { probeSeconds: number };
}

interface Side {
  pool: Pool;
  nodes: Set<string>;
  probes: Probes;
}

const CALLED_OFF: ExecResult = {
  stdout: "",
  stderr: "",
  exitCode: null,
  problem: { kind: "refused", message: "the test was called off" },
};

function toSkip([node, { kind, message }]: [string, StartFailure]): Skip {
  return { node, reason: kind === "busy" || kind === "pull" ? kind : "no-probe", detail: redact(message) };
}

/** One try at gathering a gate's evidence. Losing a node calls it off, as its partners' errors would be blamed on them. */
class Attempt {
  readonly lost = new Set<string>();
  private calledOff = false;
  /** Nodes on which a command did not end as it should, and may still be running. */
  private readonly troubled = new Set<string>();
  /** One for each pool that has nodes in the test. */
  private readonly sides: Side[];
  private readonly waiting = new Set<(result: ExecResult) => void>();

  constructor(
    private readonly input: AttemptInput,
    private readonly nodes: NodeState[],
  ) {
    this.sides = listMembers(input.pool).map((pool) => this.makeSide(pool));
  }

  async run(): Promise<{ evidence: unknown; skipped: Skip[] }> {
    const { signal, gate } = this.input;
    const callOff = () => this.callOff();
    signal?.throwIfAborted();
    signal?.addEventListener("abort", callOff);
    try {
      const evidence = await gate.gather(this.context());
      signal?.throwIfAborted();
      if (this.nodes.length > 0) await this.findLost();
      for (const { probes } of this.lost.size === 0 ? this.sides : []) probes.keep((node) => !this.troubled.has(node));
      return { evidence, skipped: this.sides.flatMap(({ probes }) => [...probes.failures]).map(toSkip) };
    } finally {
      signal?.removeEventListener("abort", callOff);
      await this.onEachSide(({ probes }) =>
        probes
          .remove(this.lost)
          .catch((error) => this.input.progress(`the probes will end at their deadline: ${errorText(error)}`)),
      );
    }
  }

  private makeSide(pool: Pool): Side {
    const { input } = this;
    const nodes = this.nodes.filter((node) => (node.pool ?? pool.name) === pool.name).map(({ name }) => name);
    const probes = new Probes({
      ...{ ...input, pool, gate: input.gate.id, timeoutSeconds: input.settings.timeoutSeconds },
      findLater: async (own) => (await input.findLater?.(own, { ...this.context(), pool, nodes })) ?? [],
    });
    return { pool, nodes: new Set(nodes), probes };
  }

  /** `work` is given those of `nodes` that are on its side. */
  private async onEachSide<T>(work: (side: Side, own: string[]) => Promise<T>, nodes: string[] = []): Promise<T[]> {
    const started = Date.now();
    const done = await Promise.all(
      this.sides.map((side) =>
        work(
          side,
          nodes.filter((node) => side.nodes.has(node)),
        ),
      ),
    );
    if (this.input.spent) this.input.spent.probeSeconds += (Date.now() - started) / 1000;
    return done;
  }

  private callOff(): void {
    this.calledOff = true;
    for (const release of this.waiting) release(CALLED_OFF);
  }

  private context(): GateContext {
    const nodes = this.nodes.map(({ name }) => name);
    return {
      ...this.input,
      nodes,
      startProbes: (spec, on = nodes) => this.startProbes(spec, on),
      stopProbes: async (stopped) => {
        const on = stopped.map(({ node }) => node);
        await this.onEachSide(({ probes }, own) => probes.stop(own), on);
      },
      pause: (seconds) => this.pause(seconds),
      exec: (probe, argv, options) => this.exec(probe, argv, options),
      loads: this.input.gate.loads ?? true,
      inspections: this.input.kept?.inspections,
      cite: (probe, argv, result) => this.record(probe, argv, result),
    };
  }

  private async startProbes(given: ProbeSpec | SpecFor, nodes: string[]): Promise<Probe[]> {
    if (this.calledOff) return [];
    const start = async ({ pool, probes }: Side, own: string[]) =>
      own.length === 0 ? [] : probes.start(typeof given === "function" ? await given(pool, own) : given, own);
    return (await this.onEachSide(start, nodes)).flat();
  }

  private async pause(seconds: number): Promise<void> {
    if (this.calledOff) return;
    const { promise, resolve } = Promise.withResolvers<unknown>();
    const timer = setTimeout(resolve, seconds * 1000);
    this.waiting.add(resolve);
    await promise;
    this.waiting.delete(resolve);
    clearTimeout(timer);
  }

  private async exec(probe: Probe, argv: string[], options: Partial<ExecOptions> = {}): Promise<Ran> {
    const raw = this.calledOff ? CALLED_OFF : await this.unlessCalledOff(probe, argv, options);
    if (raw.problem) this.troubled.add(probe.node);
    if (raw.problem && raw !== CALLED_OFF && (await this.isGone(probe))) {
      this.lost.add(probe.node);
      this.callOff();
    }
    return this.record(probe, argv, raw);
  }

  private record({ node, pod }: Probe, argv: string[], result: ExecResult): Ran {
    return recordCommand(argv, result, (command) => this.input.record({ node, pod, ...command }));
  }

  private unlessCalledOff(probe: Probe, argv: string[], options: Partial<ExecOptions>): Promise<ExecResult> {
    const { cluster, settings } = this.input;
    const pod = { name: probe.pod, namespace: probe.namespace, container: probe.container };
    const timeoutSeconds = Math.min(options.timeoutSeconds ?? Infinity, settings.timeoutSeconds);
    return new Promise((resolve, reject) => {
      this.waiting.add(resolve);
      cluster
        .exec(pod, argv, { ...options, timeoutSeconds })
        .then(resolve, reject)
        .finally(() => this.waiting.delete(resolve));
    });
  }

  private async isGone({ node, pod, namespace, container }: Probe): Promise<boolean> {
    const { cluster } = this.input;
    try {
      if (!isReady((await cluster.get("Node", { name: node })) ?? {})) return true;
      return findTrouble(await cluster.get("Pod", { name: pod, namespace }), container) !== undefined;
    } catch {
      return false;
    }
  }

  private async findLost(): Promise<void> {
    const now = await readNodes(this.input.cluster, this.input.pool);
    const steady = new Set(now.filter(({ ready }) => ready).map(({ identity }) => identity));
    for (const { name, identity } of this.nodes) if (!steady.has(identity)) this.lost.add(name);
    for (const { probes } of this.sides) for (const node of await probes.interrupted()) this.lost.add(node);
  }
}

const ATTEMPTS = 2;

/** Gathers a gate's evidence. If nodes are lost on the way, it starts over once with the rest. */
export async function gatherOn(
  input: AttemptInput,
  chosen: NodeState[],
): Promise<{ measured: string[]; evidence?: unknown; skipped: Skip[] }> {
  const lost: Skip[] = [];
  let nodes = chosen;
  for (let tries = 1; ; tries++) {
    const attempt = new Attempt(input, nodes);
    const { evidence, skipped } = await attempt.run();
    if (attempt.lost.size === 0) {
      return { measured: nodes.map(({ name }) => name), evidence, skipped: [...lost, ...skipped] };
    }
    input.progress(`lost ${[...attempt.lost].join(", ")} during the test`);
    lost.push(...[...attempt.lost].map((node): Skip => ({ node, reason: "lost" })));
    nodes = nodes.filter(({ name }) => !attempt.lost.has(name));
    if (tries >= ATTEMPTS || nodes.length < input.gate.minNodes) {
      return {
        measured: [],
        skipped: [...lost, ...nodes.map(({ name }): Skip => ({ node: name, reason: "interrupted" }))],
      };
    }
  }
}
