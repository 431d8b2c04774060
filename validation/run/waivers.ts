import { checkOf } from "../report/status.js";
import type { Finding, Place } from "../report/types.js";
import type { Merged } from "./merge.js";
import type { Waiver } from "./stage.js";

/** `at` is an ISO 8601 time in UTC. */
export function isCurrent({ expires }: Waiver, at: string): boolean {
  return at.slice(0, 10) <= expires;
}

/** Only a fault can be waived. A node that was never measured stays inconclusive. */
function waive(finding: Finding, waivers: Waiver[], at: string): Finding {
  if (finding.status !== "fail" && finding.status !== "warn") return finding;
  const matching = waivers.filter(({ node }) => node === undefined || node === finding.node);
  const current = matching.find((waiver) => isCurrent(waiver, at));
  if (current) return { ...finding, status: "waived", waiver: { reason: current.reason, expires: current.expires } };
  const [expired] = matching;
  return expired ? { ...finding, message: `${finding.message} Its waiver expired on ${expired.expires}.` } : finding;
}

/** Marks the waived findings, and drops the culprits and suspects of nodes on which nothing fails any more. */
export function applyWaivers(judgement: Merged, waivers: Waiver[], at: string): Merged {
  if (waivers.length === 0) return judgement;
  const checks = judgement.checks.map(({ id, summary, findings }) => {
    const own = waivers.filter(({ check }) => check === id);
    return checkOf(
      id,
      summary,
      findings.map((finding) => waive(finding, own, at)),
    );
  });
  const findings = checks.flatMap((check) => check.findings);
  const nodesWith = (status: string) =>
    new Set(findings.filter((one) => one.status === status).map(({ node }) => node));
  const [failing, waived] = [nodesWith("fail"), nodesWith("waived")];
  const excused = ({ node }: Place) =>
    !failing.has(node) && !failing.has(undefined) && (waived.has(node) || waived.has(undefined));
  const nics = judgement.measurements.nics.map((nic) =>
    nic.status === "fail" && excused(nic) ? { ...nic, status: "waived" as const } : nic,
  );
  return {
    ...judgement,
    checks,
    culprits: judgement.culprits.filter((culprit) => !excused(culprit)),
    suspects: judgement.suspects.filter((group) => !group.every(excused)),
    measurements: { ...judgement.measurements, nics },
  };
}
