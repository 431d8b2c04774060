import { findMachine, type Machine } from "../../platform/machines.js";
import { checkOf } from "../report/status.js";
import type { Check, Culprit, Finding } from "../report/types.js";
import type { JudgeContext, Pool } from "../run/stage.js";

export type Observation = Omit<Finding, "node">;

export interface CheckContext extends JudgeContext {
  /** Undefined for a machine type that this release does not know. */
  machine: Machine | undefined;
}

/** One question, asked of each node's facts. */
export interface NodeCheck<Facts> {
  id: string;
  /** What holds when it passes. */
  summary: string;
  appliesTo(pool: Pool, machine: Machine | undefined): boolean;
  /** Empty when another check already reports why this one has nothing to go on. */
  judge(facts: Facts, context: CheckContext): Observation[];
}

export const REPLACE_NODE =
  "Drain the node, report its host as faulty to Google Cloud with the evidence folder, and measure its replacement.";

export function passUnless(problems: Observation[], message: string): Observation[] {
  return problems.length > 0 ? problems : [{ status: "pass", message }];
}

/** Each failure's place is a culprit, named once, by the first check that fails there. */
export function culpritsOf(checks: Check[]): Culprit[] {
  const failures = checks.flatMap(({ findings }) => findings).filter(({ status }) => status === "fail");
  const places = Map.groupBy(failures, ({ node, rail, gpu }) => `${node}/${rail}/${gpu}`);
  return [...places.values()].flatMap(([first]) =>
    first
      ? { node: first.node, rail: first.rail, gpu: first.gpu, cause: first.message, fix: first.fix ?? REPLACE_NODE }
      : [],
  );
}

export function judgeNodes<Facts extends { node: string; commands?: string[] }>(
  checks: NodeCheck<Facts>[],
  nodes: Facts[],
  context: JudgeContext,
): Check[] {
  const machine = findMachine(context.pool.machineType);
  const findingsOf = (check: NodeCheck<Facts>, facts: Facts): Finding[] =>
    check
      .judge(facts, { ...context, machine })
      .map((seen) => ({ node: facts.node, commands: facts.commands, ...seen }));
  return checks
    .filter((check) => check.appliesTo(context.pool, machine))
    .map((check) =>
      checkOf(
        check.id,
        check.summary,
        nodes.flatMap((facts) => findingsOf(check, facts)),
      ),
    )
    .filter(({ findings }) => findings.length > 0);
}
