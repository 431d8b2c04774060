import * as fc from "fast-check";
import { expect, test } from "vitest";
import { canonicalRange, FABRIC_MAX_PREFIX, planFabric, rangesOverlap } from "./address-plan.js";

const range = fc
  .tuple(fc.ipV4(), fc.integer({ min: 8, max: FABRIC_MAX_PREFIX }))
  .map(([address, prefix]) => canonicalRange(`${address}/${prefix}`));

test("subnets lie inside the range, never overlap, and stay put when rails are added", async () => {
  await fc.assert(
    fc.property(range, (whole) => {
      const { gvnic, rdma } = planFabric(whole, 8);
      const all = [gvnic, ...rdma];
      expect(all).toHaveLength(9);
      for (const subnet of all) {
        expect(canonicalRange(subnet.replace(/\/\d+/, whole.slice(whole.indexOf("/"))))).toBe(whole);
        expect(all.filter((other) => rangesOverlap(subnet, other))).toEqual([subnet]);
      }
      expect(planFabric(whole, 4)).toEqual({ gvnic, rdma: rdma.slice(0, 4) });
    }),
    { seed: 1, numRuns: 25 },
  );
});

test("a range overlaps one inside it, and not its neighbour", () => {
  expect(rangesOverlap("10.0.0.0/8", "10.2.0.0/23")).toBe(true);
  expect(rangesOverlap("10.0.0.0/24", "10.0.1.0/24")).toBe(false);
});
