import type * as gcp from "@pulumi/gcp";
import type { ClusterConfig } from "../../config/index.js";

/** GKE takes only the time of day from a window's date. A fixed one keeps previews empty. */
const at = (hour: number): string => new Date(Date.UTC(2025, 11, 1, hour)).toISOString().replace(".000", "");

/** On a release channel, auto-upgrade cannot be turned off. An exclusion holds it instead. */
const HOLD_NODE_UPGRADES = {
  exclusionName: "hold-node-upgrades",
  startTime: at(0),
  exclusionOptions: { scope: "NO_MINOR_OR_NODE_UPGRADES", endTimeBehavior: "UNTIL_END_OF_SUPPORT" },
};

export function maintenancePolicy(cluster: ClusterConfig): gcp.types.input.container.ClusterMaintenancePolicy {
  const { days, startHourUtc, hours } = cluster.maintenanceWindow;
  const byDay = [...new Set(days)].map((day) => day.slice(0, 2).toUpperCase()).join(",");
  return {
    recurringWindow: {
      startTime: at(startHourUtc),
      endTime: at(startHourUtc + hours),
      recurrence: `FREQ=WEEKLY;BYDAY=${byDay}`,
    },
    maintenanceExclusions: cluster.autoUpgrade || cluster.releaseChannel === "none" ? undefined : [HOLD_NODE_UPGRADES],
  };
}
