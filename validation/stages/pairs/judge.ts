import type { Floor } from "../../../platform/floors.js";
import type { Culprit, Curve, Finding, Suspect } from "../../report/types.js";
import { History, partnerOf } from "./history.js";
import type { JudgedPair } from "./types.js";

const DEFAULT_FIX = "Read the commands' output in the evidence. If the node fails again, replace it.";

function findingOf(node: string, pair: JudgedPair, status: Finding["status"], message: string): Finding {
  const fix = status === "pass" ? undefined : pair.fix;
  return {
    node,
    status,
    message,
    ...(fix === undefined ? {} : { fix }),
    commands: Object.values(pair.commands).map(({ id }) => id),
  };
}

function judgeNode(node: string, history: History): Finding | undefined {
  const told = (pair: JudgedPair) => `${pair.message} (with ${partnerOf(pair, node)})`;
  const conviction = history.conviction(node);
  if (conviction) return findingOf(node, conviction, "fail", told(conviction));

  const unexplained = history.failures(node).find((pair) => history.conviction(partnerOf(pair, node)) === undefined);
  if (unexplained)
    return findingOf(
      node,
      unexplained,
      "fail",
      `${told(unexplained)}. Either node, or the path between them, may be at fault.`,
    );

  const passed = history.of(node).find(({ status }) => status === "pass");
  if (passed) return findingOf(node, passed, "pass", told(passed));

  const last = history.of(node).at(-1);
  if (last?.status !== "fail") return last && findingOf(node, last, "inconclusive", told(last));
  const message = `Not measured: its partner ${partnerOf(last, node)} is faulty, and no good one was free.`;
  return findingOf(node, { ...last, fix: undefined }, "inconclusive", message);
}

/** The ends of each failed pair that no culprit explains. */
function suspectsOf(pairs: JudgedPair[], history: History): Suspect[][] {
  const unexplained = pairs
    .filter(({ status }) => status === "fail")
    .map(({ client, server }) => [client.node, server.node].sort())
    .filter((ends) => ends.every((node) => history.conviction(node) === undefined));
  return [...new Map(unexplained.map((ends) => [ends.join(), ends.map((node) => ({ node }))])).values()];
}

/** Findings for each node that took part, and the culprits. A node is named only on evidence that sets it apart. */
export function judgePairs(
  pairs: JudgedPair[],
  nodes: string[],
): { findings: Finding[]; culprits: Culprit[]; suspects: Suspect[][] } {
  const history = new History(pairs);
  const findings = nodes.flatMap((node) => judgeNode(node, history) ?? []);
  const culprits = nodes.flatMap((node): Culprit[] => {
    const pair = history.conviction(node);
    return pair ? [{ node, cause: pair.message, fix: pair.fix ?? DEFAULT_FIX }] : [];
  });
  const [first] = pairs;
  if (culprits.length === 0 && first && pairs.every(({ status }) => status === "fail")) {
    const who =
      pairs.length === 1
        ? `Between ${first.client.node} and ${first.server.node}, with no third node to tell them apart`
        : "Between every pair of nodes";
    culprits.push({ cause: `${who}: ${first.message}`, fix: first.fix ?? DEFAULT_FIX });
    if (pairs.length > 1) return { findings, culprits, suspects: [] };
  }
  return { findings, culprits, suspects: suspectsOf(pairs, history) };
}

export function curvesOf(label: string, pairs: JudgedPair[], floor: Floor): Curve[] {
  return pairs.flatMap(({ client, server, points }) =>
    points?.length ? { label, nodes: [client.node, server.node], points, floor } : [],
  );
}

export function loadSecondsOf(pairs: JudgedPair[], secondsEachRound: number): number {
  return new Set(pairs.map(({ round }) => round)).size * secondsEachRound;
}
