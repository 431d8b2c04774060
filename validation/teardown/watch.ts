import { attempt } from "../google/error.js";
import { clusterPath, type GkePool } from "../google/gke.js";
import { pollUntil } from "./poll.js";
import { clientFor, type Access, type Scope } from "./scope.js";

/** Pulumi starts the pool's delete and the watch together, so a pool that is not going by then is being kept. */
const START_SECONDS = 45;
const HEARTBEAT_MS = 60_000;

export interface Watch extends Access {
  pool: string;
  timeoutSeconds: number;
  progress?: (line: string) => void;
}

/** Whether GKE is still deleting the pool when the time is up. It only reads. */
export async function deletionHangs(scope: Scope, watch: Watch): Promise<boolean> {
  const google = clientFor(scope, watch);
  const path = `${clusterPath(scope)}/nodePools/${watch.pool}`;
  const startedAt = Date.now();
  let reportedAt = startedAt;
  let isGoing = false;
  await pollUntil(watch.timeoutSeconds, async () => {
    const { value, error } = await attempt(google.get<GkePool>("container", path));
    const seconds = Math.round((Date.now() - startedAt) / 1000);
    if (error?.kind !== "unavailable") isGoing = value?.status === "STOPPING";
    if (!isGoing) return error !== undefined || seconds >= START_SECONDS;
    if (Date.now() - reportedAt >= HEARTBEAT_MS) {
      reportedAt = Date.now();
      watch.progress?.(`GKE is still deleting pool ${watch.pool} (${seconds} of ${watch.timeoutSeconds} s).`);
    }
    return false;
  });
  return isGoing;
}
