import { rangesOverlap } from "../../platform/address-plan.js";
import type { Subnet } from "./context.js";

/** The first of a subnet's ranges that overlaps `cidr`. */
export function overlappingRange({ ipCidrRange, secondaryIpRanges = [] }: Subnet, cidr: string): string | undefined {
  return [ipCidrRange, ...secondaryIpRanges.map((range) => range.ipCidrRange)].find(
    (range) => range && rangesOverlap(range, cidr),
  );
}
