import { timestamp, type ContainerWorker, type Role } from "./container-worker.js";

/** How a pod ended. Unless it `succeeded`, it failed. */
export interface Ending {
  succeeded?: boolean;
  reason?: string;
  message?: string;
  /** The node went away under it. */
  disrupted?: boolean;
}

interface PodState {
  uid: string;
  containers: ContainerWorker[];
  ip?: string;
  startTime: string;
  ending?: Ending;
}

export function podStatus({ uid, containers, ip, startTime, ending }: PodState): object {
  const having = (...roles: Role[]) => containers.filter(({ role }) => roles.includes(role));
  const statuses = (...roles: Role[]) => having(...roles).map((worker) => worker.status(uid));
  const initialized = having("init").every(({ state }) => state.terminated?.exitCode === 0);
  const ready = !ending && having("main", "sidecar").every(({ state }) => state.running);
  const started = having("main").every(({ state }) => !state.waiting || state.waiting.reason === "CrashLoopBackOff");
  const condition = (type: string, holds: boolean) => ({
    type,
    status: holds ? "True" : "False",
    lastTransitionTime: timestamp(),
  });
  return {
    phase: ending ? (ending.succeeded ? "Succeeded" : "Failed") : started ? "Running" : "Pending",
    reason: ending?.reason,
    message: ending?.message,
    startTime,
    hostIP: "127.0.0.1",
    ...(ip && { podIP: ip, podIPs: [{ ip }] }),
    conditions: [
      condition("Initialized", initialized),
      condition("ContainersReady", ready),
      condition("Ready", ready),
      ...(ending?.disrupted
        ? [{ ...condition("DisruptionTarget", true), reason: "TerminationByKubelet", message: ending.message }]
        : []),
    ],
    initContainerStatuses: statuses("init", "sidecar"),
    containerStatuses: statuses("main"),
    ephemeralContainerStatuses: statuses("ephemeral"),
  };
}
