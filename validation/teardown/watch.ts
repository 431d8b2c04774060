import { attempt } from "../google/error.js";
import { clusterPath, type GkePool } from "../google/gke.js";
import { pollUntil } from "./poll.js";
import { clientFor, type Access, type Scope } from "./scope.js";

const HEARTBEAT_SECONDS = 60;

/** Pulumi starts a watch together with the step that it watches. */
export interface Watch extends Access {
  pool: string;
  timeoutSeconds: number;
  /** How long the step may take to show in GKE. */
  startSeconds: number;
  progress?: (line: string) => void;
}

/** GKE's status of a pool, or one of our own two. */
type PoolState = "ABSENT" | "UNREADABLE" | (string & {});

/** Reads the pool until it has been through the state `during`, or has failed to enter it. Returns its last state. */
async function follow(
  scope: Scope,
  watch: Watch,
  during: string,
  isSettled: (state: PoolState) => boolean,
): Promise<PoolState> {
  const google = clientFor(scope, watch);
  const startedAt = Date.now();
  let [state, hasStarted, heartbeats]: [PoolState, boolean, number] = ["UNREADABLE", false, 0];
  await pollUntil(watch.timeoutSeconds, async () => {
    const { value, error } = await attempt(
      google.get<GkePool>("container", `${clusterPath(scope)}/nodePools/${watch.pool}`),
    );
    if (error?.kind !== "unavailable") state = value?.status ?? (error?.kind === "not-found" ? "ABSENT" : "UNREADABLE");
    const seconds = Math.round((Date.now() - startedAt) / 1000);
    if (state !== during)
      return hasStarted || state === "UNREADABLE" || isSettled(state) || seconds >= watch.startSeconds;
    hasStarted = true;
    if (seconds >= (heartbeats + 1) * HEARTBEAT_SECONDS) {
      heartbeats += 1;
      watch.progress?.(
        `Pool ${watch.pool} is still ${during} after ${seconds} s. The limit is ${watch.timeoutSeconds} s.`,
      );
    }
    return false;
  });
  return state;
}

/** Whether GKE is still deleting the pool when the time is up. A pool that is being kept does not count. */
export async function deletionHangs(scope: Scope, watch: Watch): Promise<boolean> {
  return (await follow(scope, watch, "STOPPING", (state) => state === "ABSENT")) === "STOPPING";
}

/** `absent` is a create that was refused, or that has not reached GKE yet. */
export type Creation = "fine" | "absent" | "troubled";

export async function watchCreation(scope: Scope, watch: Watch): Promise<Creation> {
  const state = await follow(scope, watch, "PROVISIONING", (state) => state !== "ABSENT");
  if (state === "ABSENT") return "absent";
  return ["PROVISIONING", "ERROR", "RUNNING_WITH_ERROR"].includes(state) ? "troubled" : "fine";
}
