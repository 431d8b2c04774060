import { IPv4CidrRange } from "ip-num";
import { invalid } from "../http/api-error.js";
import type { ComputeResource, ComputeStore } from "./store.js";

function bounds(cidr: string): [bigint, bigint] {
  try {
    const range = IPv4CidrRange.fromCidr(cidr);
    return [range.getFirst().getValue(), range.getLast().getValue()];
  } catch {
    throw invalid(`Invalid value for field 'resource.ipCidrRange': '${cidr}'. Must be a CIDR address range.`);
  }
}

export function overlaps(one: string, other: string): boolean {
  const [[firstOfOne, lastOfOne], [firstOfOther, lastOfOther]] = [bounds(one), bounds(other)];
  return firstOfOne <= lastOfOther && firstOfOther <= lastOfOne;
}

export function rangesOf({ ipCidrRange, secondaryIpRanges = [] }: ComputeResource): string[] {
  return [...(ipCidrRange ? [ipCidrRange] : []), ...secondaryIpRanges.map((range) => range.ipCidrRange)];
}

export function subnetsOf(store: ComputeStore, networkLink: string | undefined): ComputeResource[] {
  return store.all("subnetworks").flatMap(({ resource }) => (resource.network === networkLink ? [resource] : []));
}

export function requireFreeRanges(store: ComputeStore, networkLink: string | undefined, wanted: string[]): void {
  const taken = subnetsOf(store, networkLink).flatMap((subnet) =>
    rangesOf(subnet).map((range) => [range, subnet.name]),
  );
  for (const range of wanted) {
    bounds(range);
    const clash = taken.find(([other = ""]) => overlaps(range, other));
    if (clash) throw invalid(`Invalid IPCidrRange: ${range} conflicts with existing subnetwork '${clash[1]}'.`);
    taken.push([range, "itself"]);
  }
}
