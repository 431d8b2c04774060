import type { Finding } from "../report/types.js";
import type { Judgement } from "./stage.js";

/** A failure for speed alone, with the nodes of which any one being slow would explain it. Saved, but not reported. */
export type MaybeSlow = Finding & { slowBecauseOf?: string[] };

const failuresOf = ({ checks }: Judgement) =>
  checks.flatMap(({ findings }) => findings).filter(({ status }) => status === "fail");

/** Marks the failures that vanish when the same evidence is judged with no floor. */
export function markSlowPairs(judgement: Judgement, judgeWithoutFloor: () => Judgement): Judgement {
  const failures = failuresOf(judgement);
  if (failures.length === 0) return judgement;
  const broken = new Set(failuresOf(judgeWithoutFloor()).map(({ node }) => node));
  const named = new Set(judgement.culprits?.map(({ node }) => node));
  // The two ends of a pair cite the same commands.
  const ends = Map.groupBy(failures, ({ node, commands }) => commands?.[0] ?? node);
  const mark = (finding: Finding): MaybeSlow => {
    const { node, status, commands } = finding;
    if (status !== "fail" || node === undefined || broken.has(node)) return finding;
    const pair = named.has(node) ? [finding] : (ends.get(commands?.[0] ?? node) ?? []);
    return { ...finding, slowBecauseOf: pair.flatMap((end) => end.node ?? []) };
  };
  return { ...judgement, checks: judgement.checks.map((check) => ({ ...check, findings: check.findings.map(mark) })) };
}
