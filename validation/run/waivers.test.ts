import { expect, it } from "vitest";
import { checkOf } from "../report/status.js";
import { merge } from "./merge.js";
import { markSlowPairs } from "./slow-pairs.js";
import { applyWaivers } from "./waivers.js";

const pairIs = (status, nodes, command) => nodes.map((node) => ({ node, status, message: "", commands: [command] }));
const judged = (...findings) => ({ checks: [checkOf("nccl", "", findings.flat())] });

/** The pairs a-b and c-d both fail. With no floor, a-b gives `withoutFloor`. */
function statuses(waiver, withoutFloor = "pass", at = "2027-03-31T23:59:00Z") {
  const strict = judged(pairIs("fail", ["a", "b"], "1"), pairIs("fail", ["c", "d"], "2"));
  const marked = markSlowPairs(strict, () =>
    judged(pairIs(withoutFloor, ["a", "b"], "1"), pairIs("pass", ["c", "d"], "2")),
  );
  const { checks } = applyWaivers(merge([marked]), [{ reason: "known", expires: "2027-03-31", ...waiver }], at);
  expect(JSON.stringify(checks)).not.toContain("slowBecauseOf");
  return checks[0].findings.map(({ status }) => status).join(" ");
}

it("a waived slow NIC covers its own slow pair, and no other", () => {
  expect(statuses({ check: "rdma-bandwidth", node: "b" })).toBe("waived waived fail fail");
});

it("it covers nothing but slowness, and not after its last day", () => {
  const waiver = { check: "rdma-bandwidth", node: "b" };
  expect(statuses(waiver, "fail")).toBe("fail fail fail fail");
  expect(statuses(waiver, "pass", "2027-04-01T00:00:00Z")).toBe("fail fail fail fail");
  expect(statuses({ check: "topology-labels", node: "b" })).toBe("fail fail fail fail");
});
