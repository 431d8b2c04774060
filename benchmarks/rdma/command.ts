import { shellCommand } from "../script.js";

const EMPTY_GID = "0000:0000:0000:0000:0000:0000:0000:0000";

/**
 * Where a probe mounts the host's /sys. Linux shows a device's counters only to the network namespace that owns it,
 * which in shared RDMA mode is the host's.
 */
export const HOST_SYS = "/host/sys";

const COUNTERS = `grep -H . $ports/counters/* $ports/hw_counters/* 2>/dev/null
host='${HOST_SYS}/class/infiniband/*/ports/*'
grep -H . $host/counters/* $host/hw_counters/* 2>/dev/null
`;

// Only sysfs is read, since probe and serving images may lack the verbs utilities. Unused GID slots fail to read.
const discoveryScript = (counters: boolean): string => `echo "@@ begin rdma"
ports='/sys/class/infiniband/*/ports/*'
grep -H . $ports/state $ports/phys_state $ports/rate $ports/link_layer 2>/dev/null
grep -H . $ports/gid_attrs/types/* $ports/gid_attrs/ndevs/* 2>/dev/null
${counters ? COUNTERS : ""}grep -H -v ${EMPTY_GID} $ports/gids/* 2>/dev/null
net='/sys/class/net/*'
grep -H . $net/mtu $net/operstate $net/statistics/rx_bytes $net/statistics/tx_bytes 2>/dev/null
for path in $net/device/infiniband/*; do
  if [ -e "$path" ]; then echo "$path:present"; fi
done
for path in /sys/class/infiniband/*/device; do
  if [ -e "$path" ]; then echo "$path:$(readlink -f "$path")"; fi
done
echo "memlock:$(ulimit -l)"
grep CapEff /proc/self/status 2>/dev/null
echo "@@ end rdma 0"`;

export const DISCOVERY_SECONDS = 60;

/** Finds a pod's RDMA NICs, their GIDs, MTUs, states and counters. `parseRdmaDiscovery` reads the answer. */
export function rdmaDiscoveryCommand(seconds = DISCOVERY_SECONDS, counters = true): string[] {
  return ["timeout", "-k", "5", String(seconds), ...shellCommand(discoveryScript(counters))];
}
