import type { Ran } from "../../../benchmarks/exec.js";
import { covers, INSPECTION_SECONDS, inspectionCommand, type Questions } from "../../../benchmarks/inspection.js";
import { parseRdmaDiscovery, type RdmaDiscovery } from "../../../benchmarks/rdma/parse.js";
import { readSections } from "../../../benchmarks/script.js";
import type { GateContext, Probe, ProbeSpec } from "./context.js";

export interface NicProbe extends Probe {
  /** What it printed about its RDMA NICs, and its answers to the gate's questions. Absent if there was nothing to ask. */
  answer?: Ran;
}

const LONGEST_PAUSE_SECONDS = 30;
const RESTARTS = 2;

export function inspect(context: GateContext, probe: Probe, questions: Questions): Promise<Ran> {
  const command = inspectionCommand(context.pool.rdmaNics > 0, questions);
  return context.exec(probe, command, { timeoutSeconds: INSPECTION_SECONDS });
}

/** A gate asks several things of each answer. */
const discoveries = new WeakMap<Ran, RdmaDiscovery | undefined>();

/** What `inspect` printed about the NICs. Undefined when it was not asked, or the answer is unreadable. */
export function readDiscovery(ran: Ran | undefined): RdmaDiscovery | undefined {
  if (ran && !discoveries.has(ran)) discoveries.set(ran, parseRdmaDiscovery(ran.stdout));
  return ran && discoveries.get(ran);
}

/** A port that is down has no address to wait for, and InfiniBand needs none. */
function lacksAddress({ answer }: NicProbe, expected: number): boolean {
  const nics = readDiscovery(answer)?.nics;
  const settled = nics?.filter(
    (nic) => nic.gidIndex !== null || nic.state !== "ACTIVE" || nic.linkLayer === "InfiniBand",
  );
  return settled !== undefined && settled.length < expected;
}

/** A pod keeps its NICs and GPUs, so what the gate before saw there still holds. It serves one gate, and so stays recent. */
function takeInspection(context: GateContext, probe: Probe, questions: Questions): Ran | undefined {
  const left = context.inspections?.get(probe.pod);
  context.inspections?.delete(probe.pod);
  if (!left || !covers(left.answered, questions)) return undefined;
  const answer = context.cite(probe, left.argv, left.answer);
  discoveries.set(answer, readDiscovery(left.answer));
  return answer;
}

/** Only what was answered in full, and no counters that this gate's load will move. */
function leaveInspection(context: GateContext, probe: Probe, questions: Questions, answer: Ran): void {
  if (answer.problem || !readDiscovery(answer)) return;
  const sections = readSections(answer.stdout);
  const gpu = questions.gpu?.filter((question) => sections.get(question)?.exitCode === 0);
  const answered = { gpu, counters: questions.counters && !context.loads };
  context.inspections?.set(probe.pod, { answered, argv: inspectionCommand(true, questions), answer });
}

/**
 * Starts probes that hold all their node's devices. A NIC that has just left another pod may have no address yet. That
 * may still arrive in the pod, but DRANET copies only what the host had, so the pod is also started again.
 */
export async function startNicProbes(
  context: GateContext,
  spec: Omit<ProbeSpec, "devices">,
  questions: Questions = {},
): Promise<NicProbe[]> {
  const { pool, settings } = context;
  const start = (nodes?: string[]) => context.startProbes({ ...spec, devices: "all" }, nodes);
  if (pool.rdmaNics === 0 && !questions.gpu) return start();
  const pauseSeconds = Math.min(LONGEST_PAUSE_SECONDS, settings.timeoutSeconds / 10);
  const current = new Map<string, NicProbe>();
  async function findLate(probes: Probe[]): Promise<NicProbe[]> {
    const looks = probes.map(async (probe) => {
      const taken = takeInspection(context, probe, questions);
      const looked = { ...probe, answer: taken ?? (await inspect(context, probe, questions)) };
      current.set(probe.node, looked);
      if (lacksAddress(looked, pool.rdmaNics)) return [looked];
      if (!taken) leaveInspection(context, probe, questions, looked.answer);
      return [];
    });
    return (await Promise.all(looks)).flat();
  }

  let late = await findLate(await start());
  for (let restarts = 0; late.length > 0; restarts++) {
    context.progress(`waiting for the addresses of the NICs on ${late.length} nodes`);
    await context.pause(pauseSeconds / 3);
    late = await findLate(late);
    if (late.length === 0 || restarts === RESTARTS) break;
    await context.stopProbes(late);
    for (const { node } of late) current.delete(node);
    await context.pause(pauseSeconds * 2 ** restarts);
    late = await findLate(await start(late.map(({ node }) => node)));
  }
  return context.nodes.flatMap((node) => current.get(node) ?? []);
}
